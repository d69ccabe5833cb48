#pragma once

#include "engine/ops/common.h"
#include "kernels/labels/measure.h"

/// What the operations on connected pieces share with splitting.
namespace voxcaliper {

/// With a slider over the sizes that matter in the input "mask" or "image", and a first value of 0.
Param minSizeParam();
Param excludeBorderParam();

/// Whether an object passes the first of those, and both.
bool isLargeEnough(const Context& context, Index voxels, const Geometry& grid);
bool passesSieve(const Context& context, const kernels::Extent& extent, const Geometry& grid);

/// As Grow labels makes them. It remembers a stage, so a step may use it for one image only.
Image grownLabels(const Context& context, const Image& labels, double reach);

/// The mask with the pieces of its background that do not reach the border.
Image withoutHoles(const Device& device, const Image& mask);

} // namespace voxcaliper
