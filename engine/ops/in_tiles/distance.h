#pragma once

#include "engine/data/image.h"
#include "kernels/distance/distance.h"

namespace voxcaliper {

/// The distance map of a chunked mask, in slabs of columns. One pass packs the mask into bits, a
/// second notes each row's first site after each slab, and the third measures the slabs in turn.
Image distanceInTiles(const Device& device, const Image& mask,
                      const kernels::DistanceOptions& options);

} // namespace voxcaliper
