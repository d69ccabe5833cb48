#pragma once

#include "engine/data/chunks.h"

namespace voxcaliper {

/// A chunked image with a rough overview as its last level, from a few chunks that are spread
/// evenly. That takes a moment, where the real levels take a pass. Its own voxels stay exact.
Image sketched(Image image);

bool isSketch(const Image& image);

} // namespace voxcaliper
