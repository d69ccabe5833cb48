#pragma once

#include "kernels/filters/ball.h"
#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/place.h"
#include "kernels/runtime/value_range.h"
#include <optional>

/// Neighbourhood filters with lengths in the spacing's unit. Both back ends give the same bits.
namespace voxcaliper::kernels {

struct MedianInput {
    const float* values;
    /// Where all are whole numbers below 2^24, their range.
    std::optional<ValueRange> wholeRange;
    /// Whether some may be blank: NaN, or with `zeroIsBlank` 0 too.
    bool hasBlanks = false;
    bool zeroIsBlank = false;
};

/// Gives a ball or a box as lines along an axis.
using MedianWindow = std::function<VoxelBall(int)>;

/// The median of the window's voxels that are not blank, with the border repeated outwards.
/// Of two middle values it takes the higher. A blank voxel stays so, but for a NaN in a window that
/// is mostly values.
void median(const Device& device, const MedianInput& input, const Size3& size,
            const MedianWindow& window, float* output);

/// Likewise of integers of up to 16 bits, in their own type.
void medianOfIntegers(const Device& device, const Pixels& input, const Size3& size,
                      const MedianWindow& window, void* output);

/// As many as fit the shared memory of any GPU.
constexpr int mostMedianVoxels = 375;

/// Likewise of the voxels at up to that many steps from each one. NaN counts as infinity.
void medianAt(const Device& device, const float* input, const Size3& size,
              const std::vector<Place>& steps, float* output);

/// The mean of the image's voxels within `radius`. It is exact for 16-bit numbers, up to a radius
/// of 127 voxels.
void mean(const Device& device, const float* input, const Size3& size, const Vec3& spacing,
          double radius, bool roundsDown, float* output);

/// The length of the gradient, from central differences, and from one-sided ones at the border.
void gradientMagnitude(const Device& device, const float* input, const Size3& size,
                       const Vec3& spacing, float* output);

/// The line measure of Sato et al. (1998), times sigma squared, of an input that was smoothed with
/// that sigma. With `raises`, the output keeps what is higher.
void vesselness(const Device& device, const float* smoothed, const Size3& size, const Vec3& spacing,
                double sigma, bool ofDarkLines, bool raises, float* output);

/// The input minus its opening by a box that reaches `radius` to each side, or for dark objects
/// its closing minus the input. NaN is passed over, and stays.
void topHat(const Device& device, const float* input, const Size3& size, const Vec3& spacing,
            double radius, bool ofDarkObjects, float* output);

} // namespace voxcaliper::kernels
