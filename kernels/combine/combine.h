#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

enum class Combination { Union, Intersection, Difference };

/// Of masks that hold 0 and 1. The output may be either input, here and below.
void combine(const Device& device, const std::uint8_t* first, const std::uint8_t* second,
             Index count, Combination how, std::uint8_t* output);

void subtract(const Device& device, const float* first, const float* second, Index count,
              float* output);

/// The first labels, but 0 where the second has any, or a mask that is given has none.
void withoutLabels(const Device& device, const std::uint32_t* first, const std::uint32_t* second,
                   const std::uint8_t* within, Index count, std::uint32_t* output);

/// NaN stays NaN.
void clamp(const Device& device, const float* input, Index count, float low, float high,
           float* output);

/// For a filter that must leave out blank voxels: NaN, or with `zeroIsBlank` 0 too. Both outputs
/// are 0 there; elsewhere they are the value and 1.
void weighPresent(const Device& device, const float* input, Index count, bool zeroIsBlank,
                  float* values, float* weights);

/// Divides the filtered values by the filtered weights. What is blank in the input stays so.
void divideByWeights(const Device& device, const float* input, Index count, bool zeroIsBlank,
                     float* values, const float* weights);

} // namespace voxcaliper::kernels
