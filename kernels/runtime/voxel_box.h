#pragma once

#include "kernels/runtime/grid.h"

#include <algorithm>

namespace voxcaliper {

/// As it is first made it is empty, and ready to `include` voxels.
struct VoxelBox {
    Voxel low{maxAxisLength, maxAxisLength, maxAxisLength};
    /// Past the last.
    Voxel end{};

    bool operator==(const VoxelBox&) const = default;

    constexpr bool isEmpty() const { return end[0] <= low[0]; }
    constexpr Size3 size() const { return {end[0] - low[0], end[1] - low[1], end[2] - low[2]}; }
    constexpr bool holds(const Voxel& voxel) const {
        return voxel[0] >= low[0] && voxel[0] < end[0] && voxel[1] >= low[1] && voxel[1] < end[1] &&
               voxel[2] >= low[2] && voxel[2] < end[2];
    }
    /// The voxel at this index among its own.
    constexpr Voxel at(Index index) const {
        const Voxel own = voxelAt(size(), index);
        return {low[0] + own[0], low[1] + own[1], low[2] + own[2]};
    }
    /// The first voxel of one of its rows, and their number.
    constexpr Voxel rowStart(Index row) const { return at(row * (end[0] - low[0])); }
    constexpr Index rows() const { return (end[1] - low[1]) * (end[2] - low[2]); }
    /// What it shares with another, which it must touch.
    constexpr VoxelBox within(const VoxelBox& other) const {
        VoxelBox both;
        for (int axis = 0; axis < 3; ++axis) {
            both.low[axis] = std::max(low[axis], other.low[axis]);
            both.end[axis] = std::min(end[axis], other.end[axis]);
        }
        return both;
    }
    /// Counted from that voxel.
    constexpr VoxelBox from(const Voxel& origin) const {
        return {{low[0] - origin[0], low[1] - origin[1], low[2] - origin[2]},
                {end[0] - origin[0], end[1] - origin[1], end[2] - origin[2]}};
    }
    /// Among its own voxels.
    constexpr Index indexOf(const Voxel& voxel) const {
        return linearIndex(size(), {voxel[0] - low[0], voxel[1] - low[1], voxel[2] - low[2]});
    }

    constexpr void include(const Voxel& voxel) {
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = std::min(low[axis], voxel[axis]);
            end[axis] = std::max(end[axis], voxel[axis] + 1);
        }
    }

    /// By at least this length on every side, but within the image.
    constexpr VoxelBox widened(double length, const Vec3& spacing, const Size3& image) const {
        VoxelBox wider;
        for (int axis = 0; axis < 3; ++axis) {
            const Index voxels = static_cast<Index>(std::min(length / spacing[axis], 1e6)) + 1;
            wider.low[axis] = std::max(low[axis] - voxels, Index{0});
            wider.end[axis] = std::min(end[axis] + voxels, image[axis]);
        }
        return wider;
    }
};

} // namespace voxcaliper
