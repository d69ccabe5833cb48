#pragma once

#include "engine/annotations/shape.h"
#include "engine/data/image.h"

/// The voxels that each tool covers. Places are voxel coordinates.
namespace voxcaliper {

/// One slice across any axis, as a 2D image of its own.
struct Section {
    Size3 volume;
    int axis = 2;
    Index index = 0;

    bool operator==(const Section&) const = default;

    /// The volume's axes that its x and y run along.
    std::array<int, 2> axes() const { return {axis == 2 ? 0 : 2, axis == 1 ? 0 : 1}; }
    Size3 size() const { return {volume[axes()[0]], volume[axes()[1]], 1}; }
    /// Between voxel coordinates and a polygon's.
    kernels::Point pointOf(const Vec3& voxel) const;
    Vec3 voxelOf(const kernels::Point& point) const;

    Runs of(const Slices& mask) const;
    Slices lifted(const Runs& runs) const;
};

/// The voxels within `radius`, in the grid's unit, of a line, and those that it passes through.
/// With `flatAxis` it stays in its slice across that.
Slices brushStroke(const Geometry& grid, const Vec3& from, const Vec3& to, double radius,
                   std::optional<int> flatAxis);

/// All of the label at the voxel, which must be one connected piece of a uint32 image.
Slices superpixelAt(const Image& labels, const Voxel& voxel);

/// The piece of the section around the place that lies in `mask`, or that lies outside it.
Slices pieceAround(const Slices& mask, const Section& section, const Vec3& voxel);

/// What fills the empty slices between those that have voxels, by blending their signed distances.
/// It goes along the axis with the most empty ones. Throws Error where there are none.
Slices betweenSlices(const Slices& mask, const Geometry& grid, const Device& cpu);

} // namespace voxcaliper
