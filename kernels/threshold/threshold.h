#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/value_range.h"

/// Masks of 0 and 1 from values of any type. Comparisons are exact, and NaN is never marked.
namespace voxcaliper::kernels {

void markAbove(const Device& device, const Pixels& pixels, double level, std::uint8_t* mask);
void markAtOrBelow(const Device& device, const Pixels& pixels, double level, std::uint8_t* mask);
void markWithin(const Device& device, const Pixels& pixels, const ValueRange& range,
                std::uint8_t* mask);
void markEqual(const Device& device, const Pixels& pixels, double label, std::uint8_t* mask);
void markNonZero(const Device& device, const Pixels& pixels, std::uint8_t* mask);

} // namespace voxcaliper::kernels
