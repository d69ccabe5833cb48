#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// Asks for the voxel size of the selected file, or else of the main image: typed, or from the
/// known length of the last ruler. Controls are named calibration.NAME.
void askForCalibration(Workbench& bench);

} // namespace voxcaliper::ui
