#pragma once

#include "kernels/runtime/device.h"

/// Neighbourhood filters with lengths in the spacing's unit. Both back ends give the same bits.
namespace voxcaliper::kernels {

/// How many fit the shared memory of any card.
constexpr int mostMedianVoxels = 375;

/// The median of the voxels within `radius`, with the border repeated outwards. NaN counts as
/// infinity. Throws Error where that is over `mostMedianVoxels`.
void median(const Device& device, const float* input, const Size3& size, const Vec3& spacing,
            double radius, float* output);

/// Corrects that output to the median of the values that are not blank: NaN, or with `zeroIsBlank`
/// 0 too. Of two middle values it takes the higher. A blank voxel stays so, but for a NaN in a
/// window that is mostly values.
void leaveBlanksOutOfMedian(const Device& device, const float* input, const Size3& size,
                            const Vec3& spacing, double radius, bool zeroIsBlank, float* output);

/// The input minus its opening by a box that reaches `radius` to each side, or for dark objects
/// its closing minus the input. NaN is passed over, and stays.
void topHat(const Device& device, const float* input, const Size3& size, const Vec3& spacing,
            double radius, bool ofDarkObjects, float* output);

} // namespace voxcaliper::kernels
