#pragma once

#include "engine/data/geometry.h"

namespace voxcaliper {

/// Which way a plane faces, in the voxels of a grid, so that it stays when that is calibrated.
struct Facing {
    /// The voxel axis that it cuts across most steeply.
    int axis = 2;
    /// How far it rises along `axis` for a step along each other axis: from -1 to 1.
    Vec3 slope{};

    bool operator==(const Facing&) const = default;

    bool isOblique() const { return slope != Vec3{}; }
    /// Where along `axis` the plane through `point` passes the voxel.
    double depthAt(const Vec3& voxel, const Vec3& point) const {
        return point.at(axis) + dot(slope, voxel - point);
    }
    /// The depths that the plane takes within one voxel lie this far to either side.
    double halfRise() const {
        return (std::abs(slope[0]) + std::abs(slope[1]) + std::abs(slope[2])) / 2;
    }
    /// In space, and 1 long.
    Vec3 normalIn(const Geometry& grid) const;
    /// That direction in voxels, as long as one step along `axis`.
    Vec3 acrossIn(const Geometry& grid) const;
};

Facing facingOf(const Geometry& grid, const Vec3& normal);

} // namespace voxcaliper
