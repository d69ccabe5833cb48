#pragma once

#include "kernels/runtime/device.h"
#include "kernels/stars/star.h"

namespace voxcaliper::kernels {

constexpr Index maxShapes = 10'000'000;

/// A box is its low corner and then its high one; a disc or sphere its centre and then its radius.
enum class ShapeKind { Box2D, Box3D, Disc, Sphere, StarPolygon };

constexpr int valuesPerShape(ShapeKind kind) {
    if (kind == ShapeKind::StarPolygon) {
        return sizeof(Star) / sizeof(float);
    }
    return kind == ShapeKind::Box3D ? 6 : kind == ShapeKind::Disc ? 3 : 4;
}

/// In the memory of the device that the kernel is given.
struct Shapes {
    ShapeKind kind;
    Index count;
    const float* values;
    const float* scores;
    /// Only shapes of one class suppress each other. Null puts all in one.
    const std::int32_t* classes = nullptr;
};

/// What the intersection is divided by. A shape with no extent overlaps nothing.
enum class Overlap {
    OfUnion,
    /// Of discs and spheres, one that is over three times as wide as the other is a container, and
    /// does not overlap it.
    OfSmaller,
    /// Likewise, and nor do rings around one centre whose radii differ by over a quarter.
    OfSmallerButRings,
    /// 1 for any intersection.
    Any
};

struct SuppressOptions {
    /// From 0 to 1. An overlap that equals it keeps both.
    float maxOverlap = 0.5F;
    /// A score that equals it stays, and NaN never does.
    float minScore = -std::numeric_limits<float>::infinity();
    /// All of them when negative.
    Index maxCount = -1;
    Overlap overlap = Overlap::OfUnion;
};

/// Both buffers are int32 indices on the device.
struct Suppression {
    Index count = 0;
    /// Best first, padded with -1 to `maxCount`, or to the number of shapes.
    Buffer kept;
    /// For each shape, the best kept one that it overlaps too much. It is -1 for the kept ones and
    /// for those that only their score or the count left out.
    Buffer suppressors;
};

/// Greedy non-maximum suppression by falling score and then rising index, in memory that is linear
/// in the number of shapes. Throws Error for a shape that is not finite or an option out of range.
Suppression suppress(const Device& device, const Shapes& shapes, const SuppressOptions& options);

struct Survivors {
    /// With no padding.
    std::vector<std::int32_t> kept;
    std::vector<std::int32_t> suppressors;
};

/// Likewise for shapes and results in the host's memory. A set that is too small to repay the
/// copies stays on the CPU.
Survivors suppressOnHost(const Device& device, const Shapes& shapes,
                         const SuppressOptions& options);

} // namespace voxcaliper::kernels
