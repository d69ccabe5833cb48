#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// The map, with 0 outside the mask.
Image withinMask(const Device& device, const Image& map, const Image& mask);

/// The optical density of haematoxylin in a colour picture of H&E.
Image haematoxylinOf(const Device& device, const Image& picture);

} // namespace voxcaliper
