#pragma once

#include "engine/masks/reading.h"

namespace voxcaliper {

/// Its indices, with the background at 0.
LabelReading readPalette(const Image& image);

/// A label for each colour, or the grey values of a grey picture. Transparent pixels are
/// background. Nothing where the colours do not lie in even patches.
std::optional<LabelReading> readColours(const Image& image);

/// Whether it is a few colours in even patches, with black around most of its border.
bool looksLikeColourLabels(const Image& image);

} // namespace voxcaliper
