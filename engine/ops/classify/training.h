#pragma once

#include "engine/graph/operation.h"
#include "kernels/forest/forest.h"

namespace voxcaliper {

/// Of the input "image". They stay in the cache for as long as the context's step is at work.
kernels::SmoothedChannels smoothedChannelsIn(const Context& context);

/// Learns from the hand work "painted", over the optional input "strokes".
ModelSpec classifierTraining();

} // namespace voxcaliper
