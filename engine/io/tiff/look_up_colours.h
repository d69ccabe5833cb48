#pragma once

#include "engine/data/segmentation.h"

#include <tiffio.h>

namespace voxcaliper::io {

/// The colour that ImageJ shows each channel in. Empty where the current directory has none, where
/// they are damaged, or where they tell no channel from another.
std::vector<Rgb> lookUpColoursOf(TIFF* file);

} // namespace voxcaliper::io
