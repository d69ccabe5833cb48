#pragma once

#include "engine/data/geometry.h"
#include "kernels/labels/measure.h"

/// By Crofton's formula, a surface or perimeter follows from how often lines leave the object.
/// These choose the lines, as steps between voxels, and what each exit is worth.
namespace voxcaliper {

/// Steps of up to two of the coarsest voxel sides, in directions that are spread evenly in space
/// whatever the spacing. Their weights are the least-squares fit to the exact surfaces of balls,
/// ellipsoids, boxes, plates and rods in all orientations on this grid.
std::vector<kernels::SurfaceStep> fittedSurfaceSteps(const Geometry& grid);

/// The steps to the 13 later neighbours, or 4 in 2D, each weighted by the share of all directions
/// that are nearest to it. They suit only cubic voxels.
std::vector<kernels::SurfaceStep> neighbourSurfaceSteps(const Geometry& grid);

} // namespace voxcaliper
