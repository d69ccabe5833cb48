#pragma once

#include "ui/shell/workbench.h"
#include <QCoreApplication>
#include <QKeySequence>
#include <functional>

class QAction;
class QMenu;

namespace voxcaliper::ui {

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
    explicit MenuBuilder(Workbench& bench) : bench_(&bench), session_(bench.session) {}

protected:
    void begin(const QString& title);
    /// Goes on in an earlier menu, above the command of this name.
    void resumeBefore(const QString& name);
    QAction* add(const Command& command, const std::function<void()>& run);
    QAction* addSwitch(const Command& command, bool isOn, const std::function<void(bool)>& set);
    void addSeparator();
    /// An entry for the results' Export menu. It shows while it `applies`, or always without that.
    void addExport(const QString& name, const QString& text, const std::function<bool()>& applies,
                   const std::function<void(Workbench&)>& run);
    static void describeTool(QAction* action, const QString& iconName, const QString& help);
    /// Gives it a button in the panel under the views, while it is enabled.
    void showAsTool(QAction* action, const QString& iconName, const QString& help);

    Workbench* bench_;
    Session* session_;
    QMenu* menu_ = nullptr;

private:
    QAction* make(const Command& command);

    QAction* before_ = nullptr;
};

} // namespace voxcaliper::ui
