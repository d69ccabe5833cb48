#pragma once

#include "kernels/runtime/grid.h"

#include <string>
#include <vector>

namespace voxcaliper {

/// A change by hand, which enters one step as an input. It is anchored to physical positions,
/// because the next slider move renumbers labels.
struct Edit {
    std::string step;
    /// A verb that the step's operation knows.
    std::string action;
    std::vector<Vec3> points;
    double radius = 0;

    bool operator==(const Edit&) const = default;
};

} // namespace voxcaliper
