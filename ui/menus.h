#pragma once

namespace voxcaliper::ui {

class MainWindow;

/// The menu bar and tool bar. Their actions are named action.NAME.
void addMenus(MainWindow& window);

} // namespace voxcaliper::ui
