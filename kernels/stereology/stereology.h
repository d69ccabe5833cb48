#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/voxel_box.h"

/// Counts over a mask, which holds 0 and 1. They are the same on both back ends.
namespace voxcaliper::kernels {

/// Of the corners between voxels. A 2D image has one layer of them.
constexpr Size3 cornerGridOf(const Size3& size) {
    return {size[0] + 1, size[1] + 1, size[2] > 1 ? size[2] + 1 : 1};
}

/// At each corner, a bit for each of its voxels that is in the mask, with x fastest. A 2D image
/// counts as two equal slices. Where all eight are, it is 0 too.
void codeCorners(const Device& device, const std::uint8_t* mask, const Size3& size,
                 std::uint8_t* codes);

/// Of a volume whose voxels are joined by corners too.
struct EulerNumbers {
    double whole;
    /// Without what the region's boundary adds by cutting the structure (Odgaard and Gundersen,
    /// 1993).
    double inner;
};

/// The mask lies within the region.
EulerNumbers eulerNumbersOf(const Device& device, const std::uint8_t* mask,
                            const std::uint8_t* region, const Size3& size);

/// What parallel lines meet within a region.
struct Intercepts {
    Vec3 direction;
    double crossingsPerLength;
};

/// For directions that are spread evenly over a hemisphere. The region lies between the two voxels.
std::vector<Intercepts> interceptsOf(const Device& device, const std::uint8_t* mask,
                                     const std::uint8_t* region, const Size3& size,
                                     const Vec3& spacing, const std::array<Voxel, 2>& box);

/// Marks the voxels whose value is more than their distance to the image's edge.
/// The values and the marks are those of a box in the image.
void markNearBorder(const Device& device, const float* values, const VoxelBox& box,
                    const Size3& size, const Vec3& spacing, std::uint8_t* marks);

/// Where a slice lies between two maps of signed distances.
struct Blend {
    /// Negative for a slice that stays empty.
    int first = -1;
    int second = 0;
    float share = 0;
};

/// Marks what is negative in each slice's blend. The maps lie one after another, each with the
/// lower of its axes fastest.
void markBlended(const Device& device, const float* maps, const std::vector<Blend>& slices,
                 int axis, const Size3& size, std::uint8_t* mask);

} // namespace voxcaliper::kernels
