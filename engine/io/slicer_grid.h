#pragma once

#include "engine/data/image.h"

/// The grid of the image that a 3D Slicer segmentation was drawn on, which its conversion
/// parameters name.
namespace voxcaliper::io {

/// Nothing where they name none. Its axes may be sheared.
std::optional<Geometry> gridNamedIn(const std::string& parameters, const std::string& unit);

/// Where they name a grid, with `grid` in its place.
std::string namingGrid(std::string parameters, const Geometry& grid);

/// Adds background until the labels cover `grid`. False where they lie wholly outside it.
bool padToCover(Image& labels, const Geometry& grid);

} // namespace voxcaliper::io
