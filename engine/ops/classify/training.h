#pragma once

#include "engine/data/tiles.h"
#include "engine/graph/operation.h"
#include "kernels/forest/forest.h"

namespace voxcaliper {

/// The input "image" at each scale. They lie in the context's cache.
kernels::SmoothedChannels smoothedChannelsIn(const Context& context);

/// Tiles of a chunked input, whose cores have the features of the whole image.
struct FeatureTiles {
    explicit FeatureTiles(const Context& context);

    /// One whose input is the tile. It holds the stages of that.
    Context contextOf(const Device& device, const Tile& tile) const;

    const Context& whole;
    /// One for each channel.
    std::vector<Image> images;
    Tiling tiling;
};

/// Learns from the hand work "painted", over the optional input "strokes".
ModelSpec classifierTraining();

} // namespace voxcaliper
