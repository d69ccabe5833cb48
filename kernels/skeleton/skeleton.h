#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

struct SkeletonVoxel {
    std::uint32_t index;
    /// Bit 9 (z + 1) + 3 (y + 1) + x + 1 is set for each step to another.
    std::uint32_t neighbours;
    float depth;
};

/// Thins a mask to lines one voxel wide, in the order of its depths, so that they lie in its
/// middle. Pieces, loops and cavities stay as they are, with voxels joined by corners too. The
/// voxels come in the order of memory, and are the same on both back ends. `depths` are 0 outside
/// the mask, and `step` is the finest spacing.
std::vector<SkeletonVoxel> skeletonOf(const Device& device, const float* depths, const Size3& size,
                                      double step);

/// Gives these voxels those values.
void scatter(const Device& device, const std::vector<std::uint32_t>& voxels,
             const std::vector<std::uint32_t>& values, std::uint32_t* image);

} // namespace voxcaliper::kernels
