#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// The tools that work in the views, of which one is active at a time.
void addMeasureMenu(Workbench& bench);

} // namespace voxcaliper::ui
