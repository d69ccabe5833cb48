#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/value_range.h"

namespace voxcaliper::kernels {

void toFloat(const Device& device, const Pixels& pixels, float* output);

/// Spreads the range over 0 to 255, rounding to the nearest. NaN becomes 0.
void toBytes(const Device& device, const Pixels& pixels, const ValueRange& range,
             std::uint8_t* output);

/// Rec. 709 luma of three channels of one type.
void luminance(const Device& device, const std::array<Pixels, 3>& rgb, float* output);

enum class HsvPart { Hue, Saturation, Brightness };

/// Hue is in degrees from red, and 0 for a grey. Brightness is the largest of the three.
void hsvPart(const Device& device, const std::array<Pixels, 3>& rgb, HsvPart part, float* output);

/// Fills a coarser grid over the same extent with the voxels under its centres.
void subsample(const Device& device, const Pixels& pixels, const Size3& size,
               const Size3& outputSize, float* output);

} // namespace voxcaliper::kernels
