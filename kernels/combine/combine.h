#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

/// Adds the voxels of `other` to `mask`. Both hold 0 and 1.
void unite(const Device& device, const std::uint8_t* other, Index count, std::uint8_t* mask);

} // namespace voxcaliper::kernels
