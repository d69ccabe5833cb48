#pragma once

#include "kernels/runtime/place.h"

#include <vector>

namespace voxcaliper::kernels {

/// A line of voxels through a ball, which reaches `half` to each side along x or y.
struct BallLine {
    /// Along the other of those two axes.
    int aside;
    int z;
    int half;
};

/// The voxels within a radius of one, on the axes that have more than one.
struct VoxelBall {
    std::vector<BallLine> lines;
    Index voxels = 0;
};

constexpr int mostBallReach = 500;

/// Throws Error where it would reach further than `mostBallReach` voxels.
VoxelBall ballOf(double radius, const Size3& size, const Vec3& spacing, int along = 0);

/// A box in the same form, with the same limit.
VoxelBall boxAsLines(const Place& reach, int along);

} // namespace voxcaliper::kernels
