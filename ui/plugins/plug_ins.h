#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// Loads the user's plug-ins in the background, and again when their folder changes. Adds the
/// dialog that sets them up.
void addPlugIns(Workbench& bench);

} // namespace voxcaliper::ui
