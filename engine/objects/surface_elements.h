#pragma once

#include "engine/data/geometry.h"

namespace voxcaliper {

/// The area of the marching-cubes surface around a corner, by the code that `codeCorners` gives it.
/// In 2D it is a length.
std::array<double, 256> surfaceElementsOf(const Geometry& grid);

} // namespace voxcaliper
