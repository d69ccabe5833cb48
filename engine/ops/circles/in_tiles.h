#pragma once

#include "engine/data/image.h"
#include "kernels/circles/circles.h"

namespace voxcaliper {

/// How the search reaches the channels of a chunked image, which `described` describes.
std::shared_ptr<const kernels::CircleParts> circlePartsOf(const Image& image,
                                                          const kernels::CircleImage& described);

} // namespace voxcaliper
