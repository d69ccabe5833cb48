#pragma once

#include "engine/ops/finding/stars_in_tiles.h"

/// The network knows nuclei of a range of sizes, and the image is zoomed to bring them into it.
namespace voxcaliper {

/// Along x and y, for nuclei of this diameter in the grid's unit.
std::array<float, 2> zoomFor(const Geometry& grid, double diameter);

/// The typical diameter, in the grid's unit, around the image's brightest part. Nothing where the
/// network finds no nucleus there that is within `largest`.
std::optional<double> estimateDiameter(const Device& device, const kernels::StarModel& model,
                                       const StarSource& source, double largest);

} // namespace voxcaliper
