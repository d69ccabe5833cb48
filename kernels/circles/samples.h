#pragma once

#include "kernels/circles/circles.h"

#include <cmath>

/// The values that the second look takes from an image, on either back end.
namespace voxcaliper::kernels::hough {

/// Linear between voxels, and NaN outside.
template <class T>
HOST_DEVICE float valueBetween(const T* pixels, const Size3& size, const Vec3& voxel) {
    Voxel low{};
    std::array<float, 3> share{};
    for (int axis = 0; axis < (size[2] > 1 ? 3 : 2); ++axis) {
        if (voxel[axis] < 0 || voxel[axis] >= static_cast<double>(size[axis] - 1)) {
            return NAN;
        }
        low[axis] = static_cast<Index>(voxel[axis]);
        share[axis] = static_cast<float>(voxel[axis] - static_cast<double>(low[axis]));
    }
    const auto mix = [](auto from, auto to, float part) {
        return static_cast<float>(from) +
               part * (static_cast<float>(to) - static_cast<float>(from));
    };
    const auto inPlane = [&](const T* corner) {
        return mix(mix(corner[0], corner[1], share[0]),
                   mix(corner[size[0]], corner[size[0] + 1], share[0]), share[1]);
    };
    const T* corner = pixels + linearIndex(size, low);
    return size[2] > 1 ? mix(inPlane(corner), inPlane(corner + size[0] * size[1]), share[2])
                       : inPlane(corner);
}

/// Where a fan takes its samples. Lengths are in voxels of the finest spacing.
struct FanShape {
    /// In voxels.
    std::array<float, 3> centre;
    float first;
    float step;
    int samples;

    HOST_DEVICE float radiusAt(float sample) const { return first + step * sample; }

    HOST_DEVICE Vec3 voxelOf(int sample, const Vec3& heading) const {
        const double length = radiusAt(static_cast<float>(sample));
        return {centre[0] + length * heading[0], centre[1] + length * heading[1],
                centre[2] + length * heading[2]};
    }

    /// Adds one channel's samples along a heading to `sums`.
    template <class T>
    HOST_DEVICE void addSpoke(const T* pixels, const Size3& size, const Vec3& heading,
                              float* sums) const {
        for (int i = 0; i < samples; ++i) {
            sums[i] += valueBetween(pixels, size, voxelOf(i, heading));
        }
    }
};

/// The samples of many fans, added up over the channels, sector by sector and outwards.
struct FanSums {
    std::vector<float> values;
    /// Where each fan's begin, and the end.
    std::vector<Index> starts;
};

/// `image` is in the device's memory.
FanSums sampleFans(const Device& device, const CircleImage& image,
                   const std::vector<FanShape>& shapes, const std::vector<Vec3>& headings);

/// A copy of the middle of each channel, in the device's memory.
std::vector<Buffer> middleOf(const Device& device, const CircleImage& image, const Size3& size);

} // namespace voxcaliper::kernels::hough
