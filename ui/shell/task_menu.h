#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// The tasks, and the user's own presets of steps.
void addTaskMenu(Workbench& bench);

} // namespace voxcaliper::ui
