#pragma once

#include "kernels/runtime/bits.h"
#include "kernels/suppress/overlap.h"

#include <bit>

/// Finds a shape's possible rivals without looking at every pair. Each shape is filed under its
/// class, its level (the power of two that its longest side fits in), and the cell of that size
/// which holds its low corner. The three are hashed to a bucket, so a bucket may hold strangers.
namespace voxcaliper::kernels::suppression {

/// A bit for each level in use, from 2^-24. The first and last take all that lie beyond.
using Levels = unsigned long long;
constexpr int topLevel = 63;
constexpr int unitLevel = 24;

/// Rises as the score falls. The scores that are left out come last.
constexpr std::uint32_t leftOut = 0xffffffffU;
HOST_DEVICE std::uint32_t rankKey(float score, float minScore) {
    const std::uint32_t key = fallingKey(score);
    return score >= minScore ? key : leftOut;
}

template <class Shape>
HOST_DEVICE bool isFinite(const Shape& shape) {
    bool finite = true;
    for (int axis = 0; axis < Shape::axes; ++axis) {
        finite = finite && std::abs(shape.from(axis)) + std::abs(shape.to(axis)) < 1e300;
    }
    return finite;
}

template <class Shape>
HOST_DEVICE int levelOf(const Shape& shape) {
    double longest = 0;
    for (int axis = 0; axis < Shape::axes; ++axis) {
        longest = std::max(longest, shape.to(axis) - shape.from(axis));
    }
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(longest) >> 52) - 1022;
    return std::min(std::max(exponent + unitLevel, 0), int{topLevel});
}

struct Buckets {
    std::uint32_t count;
    /// Shapes that lie more levels apart cannot overlap enough.
    int levelReach = topLevel;

    Buckets(Index shapes, const SuppressOptions& options)
        : count(std::bit_ceil(static_cast<std::uint32_t>(2 * shapes))) {
        // Overlap of the union is at most the ratio of the longest sides.
        if (options.overlap == Overlap::OfUnion && options.maxOverlap > 1e-6) {
            levelReach = static_cast<int>(std::log2(1.001 / options.maxOverlap)) + 1;
        }
    }

    static HOST_DEVICE Index cellOf(double position, int level) {
        const auto perUnit = std::bit_cast<double>(Index{1023 + unitLevel - level} << 52);
        const double cell = std::min(std::max(position * perUnit, -0x1p50), 0x1p50);
        const auto whole = static_cast<Index>(cell);
        return level == topLevel ? 0 : whole - (cell < static_cast<double>(whole) ? 1 : 0);
    }

    HOST_DEVICE std::uint32_t at(std::int32_t group, int level, const Voxel& cell) const {
        std::uint64_t hash = static_cast<std::uint64_t>(group) * 64 + level;
        for (const Index part : {cell[2], cell[1]}) {
            hash =
                (hash ^ hash >> 29 ^ static_cast<std::uint64_t>(part) << 32) * 0x9e3779b97f4a7c15U;
        }
        // Neighbours along x stay neighbours in memory.
        return static_cast<std::uint32_t>((hash >> 32) + cell[0]) & (count - 1);
    }

    template <class Shape>
    HOST_DEVICE std::uint32_t of(const Shape& shape, std::int32_t group) const {
        const int level = levelOf(shape);
        Voxel cell{};
        for (int axis = 0; axis < Shape::axes; ++axis) {
            cell[axis] = cellOf(shape.from(axis), level);
        }
        return at(group, level, cell);
    }

    /// The first and last cell along an axis in which a shape that meets this one may be filed.
    struct Meeting {
        template <class Shape>
        HOST_DEVICE std::array<Index, 2> operator()(const Shape& shape, int axis, int level) const {
            return {cellOf(shape.from(axis), level) - 1, cellOf(shape.to(axis), level)};
        }
    };

    /// Visits every bucket that may hold a rival. It gives up, and returns false, where one level
    /// has more than `most` of them.
    template <class Shape, class Visit, class Cells = Meeting>
    HOST_DEVICE bool visitNear(const Shape& shape, std::int32_t group, Levels levels, Index most,
                               const Visit& visit, const Cells& cellsNear = {}) const {
        const int own = levelOf(shape);
        const int last = std::min(own + levelReach, int{topLevel});
        for (int level = std::max(own - levelReach, 0); level <= last; ++level) {
            if ((levels >> level & 1) == 0) {
                continue;
            }
            Voxel low{};
            Voxel high{};
            double cells = 1;
            for (int axis = 0; axis < Shape::axes; ++axis) {
                const std::array<Index, 2> ends = cellsNear(shape, axis, level);
                low[axis] = ends[0];
                high[axis] = ends[1];
                if (high[axis] < low[axis]) {
                    return true; // A reversed shape has no rivals.
                }
                cells *= static_cast<double>(high[axis] - low[axis] + 1);
            }
            if (cells > static_cast<double>(most)) {
                return false;
            }
            for (Index z = low[2]; z <= high[2]; ++z) {
                for (Index y = low[1]; y <= high[1]; ++y) {
                    for (Index x = low[0]; x <= high[0]; ++x) {
                        visit(at(group, level, {x, y, z}));
                    }
                }
            }
        }
        return true;
    }
};

/// The options are valid, `maxCount` is the length of `kept`, and there is at least one shape.
/// They return the index of the first shape that is not finite, or -1.
Index suppressOnCpu(const Device& device, const Shapes& shapes, const SuppressOptions& options,
                    Suppression& result);
Index suppressOnCuda(const Device& device, const Shapes& shapes, const SuppressOptions& options,
                     Suppression& result);

} // namespace voxcaliper::kernels::suppression
