#include "ui/task_menu.h"

#include "engine/project.h"
#include "kernels/runtime/error.h"
#include "ui/main_window.h"
#include "ui/menu_builder.h"
#include "ui/presets.h"
#include "ui/session.h"
#include "ui/steps_panel.h"
#include "ui/widgets.h"

#include <QMenuBar>

namespace voxcaliper::ui {

namespace {

/// A preset is a project on its task's sample, so that it opens wherever projects do.
QString presetOf(const Document& document) {
    Document bare{.task = document.task, .pipeline = document.pipeline};
    for (const Source& source : document.item().sources) {
        bare.pipeline.forgetSource(source.role);
    }
    Item item;
    item.addSource(Source::ofSample(taskNamed(document.task).samples.front()));
    bare.items = Items({item});
    return QString::fromStdString(formatProject({bare}, "/"));
}

void startTask(Session& session, const Task& task) {
    if (session.document().isEmpty()) {
        session.open({Source::ofSample(task.samples.front())},
                     Document{.task = task.id, .pipeline = task.pipeline});
    } else {
        switchTask(session, task);
    }
}

void startPreset(Session& session, const QString& text) {
    try {
        const Document stored = parseProject(text.toStdString(), "/").document;
        Task task = taskNamed(stored.task);
        task.pipeline = stored.pipeline;
        startTask(session, task);
    } catch (const Error& error) {
        emit session.failed(QObject::tr("Cannot open that preset. %1").arg(error.what()));
    }
}

class TaskMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        menu_ = window_->menuBar()->addMenu(tr("&Task"));
        for (const Task& task : tasks()) {
            add({.name = QString::fromStdString("task." + task.id),
                 .text = QString::fromStdString(task.label),
                 .needsImage = false},
                [session = session_, &task] { startTask(*session, task); });
        }
        menu_->addSeparator();
        const Presets presets("steps");
        add({"keepPreset", tr("&Keep these steps as a preset\u2026")}, [presets, window = window_] {
            submitTypedText(*window);
            presets.askToKeep(window, presetOf(window->session().document()));
        });
        addList(presets, tr("&Presets"), [presets, session = session_](const QString& name) {
            startPreset(*session, presets.all().value(name).toString());
        });
        addList(presets, tr("&Forget a preset"), std::bind_front(&Presets::forget, presets));
    }

private:
    void addList(const Presets& presets, const QString& title,
                 const std::function<void(const QString&)>& use) {
        QMenu* list = menu_->addMenu(title);
        QObject::connect(menu_, &QMenu::aboutToShow, list, [=] {
            list->clear();
            for (QString& name : presets.all().keys()) {
                const auto useIt = std::bind_front(use, name);
                list->addAction(name.replace('&', "&&"), list, useIt);
            }
            list->setEnabled(!list->isEmpty());
        });
    }
};

} // namespace

void addTaskMenu(MainWindow& window, QToolBar& toolBar) {
    TaskMenu(window, toolBar).build();
}

} // namespace voxcaliper::ui
