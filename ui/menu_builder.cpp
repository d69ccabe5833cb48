#include "ui/menu_builder.h"

#include "ui/main_window.h"
#include "ui/objects_panel.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QMenuBar>
#include <QToolBar>

namespace voxcaliper::ui {

MenuBuilder::MenuBuilder(MainWindow& window, QToolBar& toolBar)
    : window_(&window), session_(&window.session()), toolBar_(&toolBar) {}

void MenuBuilder::begin(const QString& title) {
    menu_ = window_->menuBar()->addMenu(title);
    if (!toolBar_->actions().isEmpty()) {
        toolBar_->addSeparator();
    }
}

QAction* MenuBuilder::make(const Command& command) {
    QAction* action = menu_->addAction(command.text);
    action->setObjectName("action." + command.name);
    action->setShortcut(command.shortcut);
    if (!command.iconName.isEmpty()) {
        action->setIcon(icon(command.iconName));
        action->setIconText(action->iconText().remove(QChar(0x2026)));
        action->setIconVisibleInMenu(false);
        toolBar_->addAction(action);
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
    QObject::connect(action, &QAction::triggered, window_, run);
    return action;
}

QAction* MenuBuilder::addSwitch(const Command& command, bool isOn,
                                const std::function<void(bool)>& set) {
    QAction* action = make(command);
    action->setCheckable(true);
    action->setChecked(isOn);
    QObject::connect(action, &QAction::toggled, window_, set);
    return action;
}

void MenuBuilder::describeTool(QAction* action, const QString& iconName, const QString& help) {
    action->setIcon(icon(iconName));
    action->setIconVisibleInMenu(false);
    action->setToolTip("<p>" + help + " (" + action->shortcut().toString() + ")</p>");
}

void MenuBuilder::showAsTool(QAction* action, const QString& iconName, const QString& help) {
    describeTool(action, iconName, help);
    window_->objectsPanel().addTool(action);
}

} // namespace voxcaliper::ui
