#pragma once

#include "kernels/filters/filters.h"

namespace voxcaliper::kernels {

/// As `median`, in a time that grows with the window's section, and not with its voxels.
void slidingMedian(const Device& device, const MedianInput& input, const Size3& size,
                   const Vec3& spacing, double radius, float* output);

} // namespace voxcaliper::kernels
