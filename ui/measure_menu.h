#pragma once

class QToolBar;

namespace voxcaliper::ui {

class MainWindow;

/// The tools that work in the views, of which one is active at a time.
void addMeasureMenu(MainWindow& window, QToolBar& toolBar);

} // namespace voxcaliper::ui
