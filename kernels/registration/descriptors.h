#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/value_range.h"

namespace voxcaliper::kernels {

/// How unlike each other twelve pairs of small patches around a voxel are: its self-similarity
/// context (Heinrich and others, 2013). That tells of the structure there and not of its values, so
/// it can be compared between stains and modalities.
struct alignas(16) Descriptor {
    static constexpr int count = 12;

    /// The last four are 0.
    std::array<std::uint8_t, 16> values;
};

/// Maps the range to 0 and 1. Lower values and NaN become 0, and a far higher one 16.
void normalise(const Device& device, const Pixels& pixels, const ValueRange& range, float* output);

/// Of normalised values, with the border repeated. A squared contrast below `faintest` counts for
/// less. Both back ends give the same bits.
void describe(const Device& device, const float* values, const Size3& size, float faintest,
              Descriptor* output);

} // namespace voxcaliper::kernels
