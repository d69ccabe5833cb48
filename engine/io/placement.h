#pragma once

#include "engine/io/image_file.h"

/// From what a header says about where its voxels lie, to an upright grid.
namespace voxcaliper::io {

/// A direction of any length. Zero or NaN, in either, leaves that axis' spacing unknown.
void setStep(Geometry& grid, int axis, const Vec3& direction, double spacing);

/// Follows `setStep`. It supplies the directions that are missing, and leaves a grid in pixels
/// where the spacing within a slice is not known. The axes may still be sheared.
void completePlacement(Geometry& grid);

/// Brings sheared voxels onto axes at right angles, with a notice. Whole rows slide to the nearest
/// voxel, so every value and volume is kept, and files with one header stay on one grid.
void makeUpright(Loaded& loaded);

/// The grid that `makeUpright` leaves.
Geometry uprightGrid(const Geometry& grid);

/// Adds `before` and `after` voxels of background along each axis.
void pad(Image& image, const Voxel& before, const Voxel& after);

} // namespace voxcaliper::io
