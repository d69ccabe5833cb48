#pragma once

#include "engine/display/preview.h"

namespace voxcaliper {

/// What the user sees of an image, and so what pointing at it refers to.
struct ShownImage {
    /// One to three channels.
    Image image;
    /// For each of them.
    std::vector<ValueRange> windows;
};

/// Of the main image: its colours, or the first three channels that are switched on.
ShownImage shownImageIn(const Preview& preview, const Document& document);

/// As the window would first show it.
ShownImage firstShown(Image image, const Device& device);

} // namespace voxcaliper
