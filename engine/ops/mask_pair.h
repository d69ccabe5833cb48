#pragma once

#include "engine/ops/common.h"

/// What margins and comparisons share.
namespace voxcaliper {

/// Two inputs on the first one's grid, extended to cover both.
struct MaskPair {
    std::array<Image, 2> masks;
    std::array<Image, 2> surfaces;
    Index voxelsInBoth;
};

/// Messages call the masks by `names`. Adds the notices that the pair calls for, and
/// throws Error where one has no surface.
MaskPair pairOf(Context& context, const std::array<std::string, 2>& ports,
                const std::array<std::string, 2>& names);

/// Linear between the ranks of a sorted list that is not empty.
double percentileOf(std::span<const float> sorted, double share);

/// The sides of a voxel, which bound the accuracy of what is measured between surfaces.
Numbers voxelSizeOf(const Geometry& grid);

} // namespace voxcaliper
