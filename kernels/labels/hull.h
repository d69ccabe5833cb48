#pragma once

#include "kernels/runtime/grid.h"

#include <vector>

/// Convex hulls in whole numbers, so that no rounding decides anything.
namespace voxcaliper::kernels {

/// The corners of the hull of points that differ only on the two axes beside this one, in order
/// around it.
std::vector<Voxel> hullInSlice(std::vector<Voxel> points, int across);

/// How many voxel centres lie in or on the hull of the middles of these voxels' faces. There must
/// be a voxel.
Index voxelsInHull(const std::vector<Voxel>& voxels, bool isVolume);

} // namespace voxcaliper::kernels
