#pragma once

#include "engine/data/image.h"
#include "kernels/labels/measure.h"
#include "kernels/watershed/watershed.h"

namespace voxcaliper {

struct Landscape {
    Image labels;
    /// By label, from 0.
    std::vector<kernels::Basin> basins;
    /// Of the finite heights in each, only the count and the maximum.
    std::vector<kernels::Spread> heights;
};

/// As `findBasins`, of a chunked image. Each tile climbs as far as its halo goes, and a climb that
/// leaves it goes on in the tile that it enters. A second pass collects the saddles.
Landscape basinsInTiles(const Device& device, const Image& heights);

} // namespace voxcaliper
