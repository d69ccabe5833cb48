#pragma once

#include "kernels/labels/labels.h"

namespace voxcaliper::kernels {

/// Spreads the labels over their faces, always from the lowest voxel that has one, or with `invert`
/// the highest. On level ground they advance evenly. They enter no voxel that is NaN or outside the
/// mask, which may be null, and labels there become 0. All memory is the host's: the order decides
/// the result, so one thread does it.
void floodFromSeeds(const Device& device, const float* heights, const std::uint8_t* mask,
                    const Size3& size, bool invert, Label* labels);

} // namespace voxcaliper::kernels
