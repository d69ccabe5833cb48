#pragma once

namespace voxcaliper::ui {

struct Workbench;

void addViewMenu(Workbench& bench);

} // namespace voxcaliper::ui
