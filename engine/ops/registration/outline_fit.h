#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// How clearly an image changes across the outline of a mask that is not empty: the difference of
/// the means just inside and just outside, in their standard deviations.
double contrastAcross(const Device& device, const Image& mask, const Image& image);

} // namespace voxcaliper
