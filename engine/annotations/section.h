#pragma once

#include "engine/annotations/shape.h"
#include "engine/data/facing.h"

namespace voxcaliper {

/// One slice across any axis, as a 2D image of its own. An oblique one has a pixel for each line of
/// voxels along that axis.
struct Section {
    Size3 volume;
    int axis = 2;
    Index index = 0;
    /// As a Facing's, and how far beyond `index` it passes the first line.
    Vec3 slope{};
    double offset = 0;

    bool operator==(const Section&) const = default;

    /// The volume's axes that its x and y run along.
    std::array<int, 2> axes() const { return {axis == 2 ? 0 : 2, axis == 1 ? 0 : 1}; }
    Size3 size() const { return {volume[axes()[0]], volume[axes()[1]], 1}; }
    /// Between voxel coordinates and a polygon's.
    kernels::Point pointOf(const Vec3& voxel) const;
    Vec3 voxelOf(const kernels::Point& point) const;

    bool isOblique() const { return slope != Vec3{}; }
    /// The voxel nearest to it in a pixel's line, unless that lies outside the volume.
    std::optional<Voxel> voxelAt(Index x, Index y) const;
    /// Whether it passes through the voxel.
    bool cuts(const Voxel& voxel) const;
    bool cutsVolume() const;

    Runs of(const Slices& mask) const;
    /// All the voxels that it cuts in those pixels.
    Slices lifted(const Runs& runs) const;
};

Section sectionThrough(const Size3& volume, const Facing& facing, const Vec3& voxel);

} // namespace voxcaliper
