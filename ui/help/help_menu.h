#pragma once

class QToolBar;

namespace voxcaliper::ui {

class MainWindow;

void addHelpMenu(MainWindow& window, QToolBar& toolBar);

} // namespace voxcaliper::ui
