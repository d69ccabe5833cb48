#pragma once

#include "engine/graph/operation.h"

namespace voxcaliper {

/// Along the two voxel axes of a plane, the lower axis first.
using PlanePoint = std::array<double, 2>;

/// A region drawn by hand: a polygon, which in a volume runs through all slices at right angles to
/// the plane that it was drawn in.
struct Roi {
    Facing facing;
    /// In voxels, where it passes the depth 0. Where it crosses itself, inside and outside
    /// alternate.
    std::vector<PlanePoint> outline;
    /// How far aside it goes for each voxel of depth.
    Vec3 lean{};
    /// A point of that plane, where it is measured and drawn in no other.
    std::optional<Vec3> slice;

    std::array<int, 2> planeAxes() const {
        return {facing.axis == 0 ? 1 : 0, facing.axis == 2 ? 1 : 2};
    }
    PlanePoint project(const Vec3& voxel) const {
        const Vec3 slid = voxel - lean * voxel[facing.axis];
        return {slid[planeAxes()[0]], slid[planeAxes()[1]]};
    }
    /// Where a row of voxels along x enters and leaves it, rising.
    std::vector<double> crossingsOfRow(Index y, Index z) const;
    bool contains(const Vec3& voxel) const;
    /// Whether the outline comes nearer than `distance`, in the grid's unit.
    bool isNear(const Vec3& voxel, double distance, const Geometry& grid) const;
};

/// Nothing for an edit that is no rectangle, circle or polygon, or has too few points for one.
std::optional<Roi> roiOf(const Edit& edit, const Geometry& grid);

/// The tools that draw those, into this port.
std::vector<ToolSpec> regionTools(const std::string& port);

/// Polygons, with the one column "region", which numbers them.
Shapes shapesOf(const std::vector<Roi>& regions, const Geometry& grid);

} // namespace voxcaliper
