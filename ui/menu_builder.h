#pragma once

#include "engine/pipeline.h"

#include <QCoreApplication>
#include <QKeySequence>

#include <functional>

class QAction;
class QMenu;
class QToolBar;

namespace voxcaliper::ui {

class MainWindow;
class Session;

struct Command {
    QString name;
    QString text;
    QKeySequence shortcut;
    /// With an icon it is on the tool bar too.
    QString iconName;
    bool needsImage = true;
};

/// Turns commands into entries of the menu that was begun last, and of the tool bar.
class MenuBuilder {
    Q_DECLARE_TR_FUNCTIONS(Menus)

public:
    MenuBuilder(MainWindow& window, QToolBar& toolBar);

protected:
    using Applies = std::function<bool(const Pipeline&)>;

    void begin(const QString& title);
    QAction* add(const Command& command, const std::function<void()>& run);
    QAction* addSwitch(const Command& command, bool isOn, const std::function<void(bool)>& set);
    static void describeTool(QAction* action, const QString& iconName, const QString& help);
    /// Gives it a button in the panel under the views, while it is enabled.
    void showAsTool(QAction* action, const QString& iconName, const QString& help);

    MainWindow* window_;
    Session* session_;
    QMenu* menu_ = nullptr;

private:
    QAction* make(const Command& command);

    QToolBar* toolBar_;
};

} // namespace voxcaliper::ui
