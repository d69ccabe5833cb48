#pragma once

#include "engine/data/labels.h"

namespace voxcaliper {

/// A closed surface in physical space. Seen from outside, triangles run anticlockwise.
struct Surface {
    Segment segment;
    std::vector<std::array<float, 3>> vertices;
    /// Outwards, and 1 long.
    std::vector<std::array<float, 3>> normals;
    std::vector<std::array<std::int32_t, 3>> triangles;
};

/// One for each label, as `kernels::meshOf` makes them. Throws Error for an image that holds no
/// labels, or past the limit of 50 million triangles.
std::vector<Surface> surfacesOf(const Image& labels, const Device& device, bool isSmooth = false);

} // namespace voxcaliper
