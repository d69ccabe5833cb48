#pragma once

#include "engine/annotations/shape.h"
#include "engine/data/geometry.h"

/// Changes to one segment as a whole. Work and memory follow its bounding box.
namespace voxcaliper {

/// The piece at the voxel, whose voxels touch by faces, edges or corners.
Slices islandAt(const Slices& mask, const Size3& size, const Voxel& voxel, const Device& device);

/// Where a Gaussian of this sigma, in the grid's unit, leaves over half of the mask.
Slices smoothedMask(const Slices& mask, const Geometry& grid, double sigma, const Device& device);

/// With the background that it encloses.
Slices withoutHoles(const Slices& mask, const Size3& size, const Device& device);

} // namespace voxcaliper
