#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

enum class Combination { Union, Intersection, Difference };

/// Of masks that hold 0 and 1. The output may be either input, here and below.
void combine(const Device& device, const std::uint8_t* first, const std::uint8_t* second,
             Index count, Combination how, std::uint8_t* output);

void subtract(const Device& device, const float* first, const float* second, Index count,
              float* output);

} // namespace voxcaliper::kernels
