#pragma once

#include <QList>
#include <QPointer>

class QAction;

namespace voxcaliper::ui {

class MainWindow;

struct MenuEntry {
    /// With the menus above it: "File: Export table: Numbers".
    QString path;
    QPointer<QAction> action;

    QString keys() const;
};

/// Of the menu bar and of Add step, enabled or not.
QList<MenuEntry> menuEntriesOf(const MainWindow& window);

/// Finds a command by some letters of its words, and runs it.
void askForCommand(MainWindow& window);

void showShortcuts(MainWindow& window);

} // namespace voxcaliper::ui
