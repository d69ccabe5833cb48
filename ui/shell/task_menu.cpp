#include "ui/shell/task_menu.h"

#include "engine/graph/typed_lengths.h"
#include "engine/project/project.h"
#include "kernels/runtime/error.h"
#include "ui/panels/task_offers.h"
#include "ui/session/session.h"
#include "ui/shell/loading.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/presets.h"
#include "ui/shell/workbench.h"
#include "ui/widgets/widgets.h"

#include "engine/sources/sources.h"
#include <QMainWindow>
#include <QMenuBar>

namespace voxcaliper::ui {

namespace {

/// A preset is a project with samples in its sources' roles, so that it opens wherever projects do.
QString presetOf(const Session& session) {
    Document document = session.document();
    if (session.showsCurrentItem()) {
        pinLengths(document.pipeline, gridsOf(session.preview()->sources));
    }
    Item item;
    for (const Source& source : document.item().sources) {
        item.sources.push_back(sampleSource(taskNamed(taskOf(document)).samples.front()));
        item.sources.back().role = source.role;
    }
    Document bare = documentFor(taskOf(document), Items({item}));
    bare.pipeline = document.pipeline;
    return QString::fromStdString(formatProject({bare}, "/"));
}

void startTask(Session& session, const Task& task) {
    if (session.document().isEmpty()) {
        openSources(session, {sampleSource(task.samples.front())}, documentFor(task.id));
    } else {
        changeTask(session, task.id);
    }
}

/// The steps stay wired as they were kept.
void applyPreset(Session& session, const QString& text) {
    session.edit(QObject::tr("Apply preset"), [&](Document& document) {
        const Document stored = parseProject(text.toStdString(), "/").document;
        for (const Step& step : stored.pipeline.allSteps()) {
            for (const Ref& ref : step.inputs | std::views::values) {
                if (namesSource(ref) &&
                    std::ranges::count(document.item().sources, ref, &Source::role) == 0) {
                    throw Error("That preset reads a layer that is not open. Add its files in the "
                                "order that they had when it was saved.");
                }
            }
        }
        switchTask(document, taskNamed(taskOf(stored)), session.sourceKinds());
        replaceSteps(document, stored.pipeline);
    });
}

class TaskMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        menu_ = bench_->window->menuBar()->addMenu(tr("&Task"));
        for (bool areRecipes = false; const Task& task : tasks()) {
            if (std::exchange(areRecipes, task.isRecipe) != task.isRecipe) {
                menu_->addSeparator();
            }
            add({.name = QString::fromStdString("task." + task.id),
                 .text = QString::fromStdString(task.label),
                 .needsImage = false},
                [session = session_, &task] { startTask(*session, task); });
        }
        menu_->addSeparator();
        add({"restartTask", tr("&Reset this task")}, [session = session_] {
            session->edit(tr("Reset task"), [&](Document& document) {
                restartTask(document, session->sourceKinds());
            });
        });
        const Presets presets("steps");
        add({"keepPreset", tr("&Save these steps as a preset\u2026")}, [presets, bench = bench_] {
            submitTypedText(*bench->window);
            presets.askToKeep(bench->window, presetOf(*bench->session));
        });
        addList(presets, tr("&Presets"), true, [presets, session = session_](const QString& name) {
            applyPreset(*session, presets.all().value(name).toString());
        });
        addList(presets, tr("&Delete a preset"), false, std::bind_front(&Presets::forget, presets));
    }

private:
    void addList(const Presets& presets, const QString& title, bool needsImage,
                 const std::function<void(const QString&)>& use) {
        QMenu* list = menu_->addMenu(title);
        QObject::connect(menu_, &QMenu::aboutToShow, list, [=, session = session_] {
            list->clear();
            for (QString& name : presets.all().keys()) {
                const auto useIt = std::bind_front(use, name);
                list->addAction(name.replace('&', "&&"), list, useIt)
                    ->setEnabled(!needsImage || !session->document().isEmpty());
            }
            list->setEnabled(!list->isEmpty());
        });
    }
};

} // namespace

void addTaskMenu(Workbench& bench) {
    TaskMenu(bench).build();
}

} // namespace voxcaliper::ui
