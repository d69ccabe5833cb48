#pragma once

#include "engine/data/image.h"

/// Between grids that lie differently in space. Values go by position, from the nearest voxel.
namespace voxcaliper {

/// The same place, in voxels of another grid.
Vec3 carriedOver(const Vec3& voxel, const Geometry& from, const Geometry& to);

/// Whether both have the same voxels. One whose spacing is not known needs only the same size.
bool shareVoxels(const Geometry& a, const Geometry& b);

/// The voxels from `low` to `high`, inclusive, which may lie beyond the grid's own.
Geometry partOf(Geometry grid, const Voxel& low, const Voxel& high);

/// Outside the image, integers are 0 and floats NaN. Throws Error where only one of the two grids
/// has a unit.
Image onGrid(const Device& device, const Image& image, const Geometry& grid,
             std::optional<PixelType> type = {});

/// Likewise as floats, unless the image has those voxels already.
Image valuesOnGrid(const Device& device, const Image& image, const Geometry& grid);

/// `grid`, with as many more voxels as it takes to hold the mask and, where the mask's image goes
/// on, one more. Throws Error where they lie too far apart for that.
Geometry extendedOver(const Device& device, const Geometry& grid, const Image& mask);

/// What two masks that are not empty are measured on: the finer voxels of the two, in the first
/// one's unit. It holds both, and all that lies within `reach` of the first in that one's image.
Geometry gridForBoth(const Device& device, const Image& first, const Image& second, double reach);

/// What is left out in bringing an image from `other` to `grid`.
std::vector<std::string> noticesOfLiningUp(const Geometry& grid, const Geometry& other);

} // namespace voxcaliper
