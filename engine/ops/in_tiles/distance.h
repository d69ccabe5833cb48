#pragma once

#include "engine/data/image.h"
#include "kernels/distance/distance.h"
#include "kernels/histogram/histogram.h"

namespace voxcaliper {

/// The distances of the mask's own voxels: the positive ones, or the negative ones of a signed map.
ValueRange distancesInMask(bool isSigned);

struct DistanceMap {
    Image image;
    /// Of `distancesInMask`. Taking them on the way saves reading the map back from the disk.
    kernels::Statistics inMask;
};

/// The distance map of a chunked mask, in slabs of columns. One pass packs the mask into bits, a
/// second notes each row's first site after each slab, and the third measures the slabs in turn.
DistanceMap distanceInTiles(const Device& device, const Image& mask,
                            const kernels::DistanceOptions& options);

} // namespace voxcaliper
