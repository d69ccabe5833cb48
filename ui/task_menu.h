#pragma once

class QToolBar;

namespace voxcaliper::ui {

class MainWindow;

/// The tasks, and the user's own presets of steps.
void addTaskMenu(MainWindow& window, QToolBar& toolBar);

} // namespace voxcaliper::ui
