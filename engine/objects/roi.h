#pragma once

#include "engine/graph/operation.h"

namespace voxcaliper {

/// Along the two voxel axes of a plane, the lower axis first.
using PlanePoint = std::array<double, 2>;

/// A region drawn by hand: a polygon, which in a volume runs through all slices along `axis`.
struct Roi {
    int axis = 2;
    /// In voxels. Where it crosses itself, inside and outside alternate.
    std::vector<PlanePoint> outline;
    /// The only slice that it is measured and drawn in, if there is one.
    std::optional<double> slice;

    std::array<int, 2> planeAxes() const { return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }
    PlanePoint project(const Vec3& voxel) const {
        return {voxel[planeAxes()[0]], voxel[planeAxes()[1]]};
    }
    /// Where the outline crosses this height of the second axis, rising. Pairs bound the inside.
    std::vector<double> crossingsAt(double height) const;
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
