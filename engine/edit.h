#pragma once

#include "kernels/runtime/grid.h"

#include <string>
#include <vector>

namespace voxcaliper {

/// A change by hand, which enters one step as an input. It is anchored to a place, because the next
/// slider move renumbers objects, and in voxels, so that it stays there when the image is
/// calibrated.
struct Edit {
    std::string step;
    /// A verb that the step's operation knows.
    std::string action;
    std::vector<Vec3> points;
    /// In voxels along x.
    double radius = 0;
    /// Across the slice that it was drawn in.
    int axis = 2;

    bool operator==(const Edit&) const = default;
};

} // namespace voxcaliper
