#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// The menu bar and tool bar. Their actions are named action.NAME.
void addMenus(Workbench& bench);

} // namespace voxcaliper::ui
