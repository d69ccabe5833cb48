#pragma once

#include "engine/ops/common.h"

/// No margin can be had beyond an organ's capsule, so what lies near it is left out.
namespace voxcaliper {

/// The mask of the voxels at least `depth` below the surface of the organ's labels, on that grid.
Image coreOf(const Device& device, const Image& organ, double depth, const Geometry& grid);

/// The distances, but infinite outside the mask.
Image keptWithin(const Image& distances, const Image& mask);

} // namespace voxcaliper
