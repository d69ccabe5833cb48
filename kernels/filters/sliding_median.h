#pragma once

#include "kernels/filters/ball.h"
#include "kernels/filters/filters.h"

namespace voxcaliper::kernels {

/// As `median`, in a time that grows with the window's section, and not with its voxels. Its
/// lines run along x for the CPU, and along y for a card.
void slidingMedian(const Device& device, const MedianInput& input, const Size3& size,
                   const VoxelBall& ball, float* output);

} // namespace voxcaliper::kernels
