#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// The Tune panel, and the tools that mark examples for it.
void addTuning(Workbench& bench);

} // namespace voxcaliper::ui
