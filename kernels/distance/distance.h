#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

struct DistanceOptions {
    /// Swaps the mask and its background first.
    bool invert = false;
    /// Negative inside the mask, and the distance to the mask outside it.
    bool isSigned = false;
    /// Where the mask is part of a larger one, that one's size, on which the last bits depend.
    Size3 whole{};
};

struct DistanceOutputs {
    float* distance;
    /// The x, y and z of the voxel that each distance leads to, or -1. All three or none.
    std::array<std::int32_t*, 3> nearest{};
    /// Optional: each squared distance exactly, in the units of `integerWeights`.
    std::int64_t* keys = nullptr;
};

/// The exact Euclidean distance from each non-zero voxel to the centre of the nearest zero one,
/// in the spacing's unit; infinity where there is none. Outside the image is not background.
/// Among equally near voxels the lowest linear index wins. Both back ends give the same bits.
void distanceTransform(const Device& device, const std::uint8_t* mask, const Size3& size,
                       const Vec3& spacing, const DistanceOptions& options,
                       const DistanceOutputs& outputs);

/// The most memory that it takes, with the mask and outputs.
Index distanceTransformBytes(const Size3& size, bool wantsNearest);

/// The same bits, for a mask and outputs in the host's memory. It keeps within `mostBytes` of the
/// device's, as long as those hold half a byte a voxel and a slab that is one voxel wide.
void distanceTransformInSlabs(const Device& device, const std::uint8_t* mask, const Size3& size,
                              const Vec3& spacing, const DistanceOptions& options,
                              const DistanceOutputs& outputs, Index mostBytes);

} // namespace voxcaliper::kernels
