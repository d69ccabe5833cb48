#pragma once

namespace voxcaliper::ui {

struct Workbench;

void addHelpMenu(Workbench& bench);

} // namespace voxcaliper::ui
