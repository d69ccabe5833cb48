#pragma once

#include "engine/ops/common.h"

namespace voxcaliper {

/// What the rectangles, circles and polygons enclose; nothing where there are none. Those of one
/// slice run through the volume. Where several slices along one axis have some, the region runs
/// from the first of those to the last, and changes evenly from each to the next.
std::optional<Image> drawnRegion(const Device& device, const HandWork& hand, const Geometry& grid);

/// The mask as an outline, under this name.
Image outlineOf(const Image& mask, const std::string& name);

} // namespace voxcaliper
