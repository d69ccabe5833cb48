#pragma once

#include <QList>
#include <QPointer>

class QAction;
class QMainWindow;

namespace voxcaliper::ui {

struct MenuEntry {
    /// With the menus above it: "File: Export table: Numbers".
    QString path;
    QPointer<QAction> action;

    QString keys() const;
};

/// Of the menu bar and of Add step, enabled or not.
QList<MenuEntry> menuEntriesOf(const QMainWindow& window);

/// Finds a command by some letters of its words, and runs it.
void askForCommand(QMainWindow& window, bool isForStep = false);

void showShortcuts(QMainWindow& window);

} // namespace voxcaliper::ui
