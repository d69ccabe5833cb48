#pragma once

#include "engine/graph/document.h"

namespace voxcaliper {

/// A calibration that was typed for one of the project's images, and that goes to images like it.
struct TypedCalibration {
    Ref role;
    /// As that image's file gives it.
    Geometry grid;
    Calibration calibration;
};

/// One of each kind. Where images of one size were calibrated differently, there is none for it.
std::vector<TypedCalibration> typedCalibrationsOf(const Document& project, const Device& cpu,
                                                  std::vector<std::string>& notices);

/// For a source whose file gives it this grid: its own calibration, over the one for images of its
/// size if the file leaves the scale open.
Calibration calibrationFor(const Source& source, const Geometry& grid,
                           const std::vector<TypedCalibration>& typed);

} // namespace voxcaliper
