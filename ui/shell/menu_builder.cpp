#include "ui/shell/menu_builder.h"

#include "ui/panels/objects_panel.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/widgets/widgets.h"

#include "ui/tools/tool_box.h"
#include <QMainWindow>
#include <QMenuBar>
#include <QToolBar>

namespace voxcaliper::ui {

void MenuBuilder::begin(const QString& title) {
    menu_ = bench_->window->menuBar()->addMenu(title);
    if (!bench_->toolBar->actions().isEmpty()) {
        bench_->toolBar->addSeparator();
    }
}

void MenuBuilder::resumeBefore(const QString& name) {
    before_ = bench_->window->findChild<QAction*>("action." + name);
    menu_ = qobject_cast<QMenu*>(before_->parent());
}

void MenuBuilder::addSeparator() {
    menu_->insertSeparator(before_);
}

void MenuBuilder::addExport(const QString& name, const QString& text,
                            const std::function<bool()>& applies,
                            const std::function<void(Workbench&)>& run) {
    QAction* action = add({"exportObjects." + name, text}, [run, bench = bench_] { run(*bench); });
    const auto update = [=] { action->setVisible(!applies || applies()); };
    QObject::connect(bench_->tools, &ToolBox::offersChanged, action, update);
    QObject::connect(session_, &Session::previewChanged, action, update);
}

QAction* MenuBuilder::make(const Command& command) {
    auto* action = new QAction(command.text, menu_);
    menu_->insertAction(before_, action);
    action->setObjectName("action." + command.name);
    action->setShortcut(command.shortcut);
    if (!command.iconName.isEmpty()) {
        action->setIcon(icon(command.iconName));
        action->setIconText(action->iconText().remove(QChar(0x2026)));
        action->setIconVisibleInMenu(false);
        bench_->toolBar->addAction(action);
    }
    if (command.needsImage) {
        action->setEnabled(false);
        QObject::connect(session_, &Session::documentChanged, action, [action, session = session_] {
            action->setEnabled(!session->document().isEmpty());
        });
    }
    return action;
}

QAction* MenuBuilder::add(const Command& command, const std::function<void()>& run) {
    QAction* action = make(command);
    QObject::connect(action, &QAction::triggered, bench_->window, run);
    return action;
}

QAction* MenuBuilder::addSwitch(const Command& command, bool isOn,
                                const std::function<void(bool)>& set) {
    QAction* action = make(command);
    action->setCheckable(true);
    action->setChecked(isOn);
    QObject::connect(action, &QAction::toggled, bench_->window, set);
    return action;
}

void MenuBuilder::describeTool(QAction* action, const QString& iconName, const QString& help) {
    action->setIcon(icon(iconName));
    action->setIconVisibleInMenu(false);
    action->setToolTip("<p>" + help + " (Key " + action->shortcut().toString() + ")</p>");
}

void MenuBuilder::showAsTool(QAction* action, const QString& iconName, const QString& help) {
    describeTool(action, iconName, help);
    bench_->results->addTool(action);
}

} // namespace voxcaliper::ui
