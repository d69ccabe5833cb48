#pragma once

#include "engine/io/voxels.h"

namespace voxcaliper::io {

/// Fills the slices between `places`, which rise, in each channel's volume. Grey values are blended
/// linearly. Masks and labels take the nearest slice, as everything does where `areLabels`.
void fillGaps(const std::vector<Buffer>& volumes, PixelType type, const Size3& size,
              const std::vector<Index>& places, bool areLabels, const Device& device);

} // namespace voxcaliper::io
