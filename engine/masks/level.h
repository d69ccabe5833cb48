#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

struct Level {
    double value = 0;
    /// Of the values that it was worked out from.
    ValueRange range;
    kernels::Histogram histogram;
};

/// Otsu's level of the first channel, which must have two different finite values.
Level otsuLevelOf(const Device& device, const Image& image);

/// Otsu's level without what is no part of the specimen: a scanner's padding, a value that stands
/// for "no data", and a few voxels far from all others. Without those it is Otsu's own.
Level trimmedLevelOf(const Device& device, const Image& image);

} // namespace voxcaliper
