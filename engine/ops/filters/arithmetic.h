#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// The map, with 0 outside the mask.
Image withinMask(const Device& device, const Image& map, const Image& mask);

} // namespace voxcaliper
