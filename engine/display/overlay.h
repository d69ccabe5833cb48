#pragma once

#include "engine/display/preview.h"

namespace voxcaliper {

/// The visible layers and round objects in their styles, as a colour picture of 512 to 1024 pixels,
/// with no display. Of a volume it is the axial slice through the worst point, or else the one that
/// shows the most of the result.
Image overlayOf(const Preview& preview);

} // namespace voxcaliper
