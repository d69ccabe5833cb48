#pragma once

#include "engine/annotations/section.h"
#include "engine/data/image.h"

/// The voxels that each tool covers. Places are voxel coordinates.
namespace voxcaliper {

/// The voxels within `radius`, in the grid's unit, of a line, and those that it passes through.
/// With `flat` it stays in its slice that faces this way.
Slices brushStroke(const Geometry& grid, const Vec3& from, const Vec3& to, double radius,
                   const std::optional<Facing>& flat);

/// All of the label at the voxel, which must be one connected piece of a uint32 image.
Slices superpixelAt(const Image& labels, const Voxel& voxel);

/// The piece of the section around the place that lies in `mask`, or that lies outside it.
Slices pieceAround(const Slices& mask, const Section& section, const Vec3& voxel);

/// What fills the empty slices between those that have voxels, by blending their signed distances.
/// It goes along the axis with the most empty ones. Throws Error where there are none.
Slices betweenSlices(const Slices& mask, const Geometry& grid, const Device& cpu);

} // namespace voxcaliper
