#pragma once

#include "engine/annotations/shape.h"
#include "engine/segments/shown_image.h"
#include "kernels/grow/grow.h"

namespace voxcaliper {

using kernels::Wand;

/// The tolerance is in the values' unit for one channel. For several it is their root mean square,
/// with each window counting as 255. The seeds belong to the result.
Slices grownWithinTolerance(const ShownImage& shown, const Slices& seeds, Wand& wand,
                            const Device& device);

struct GrowStrokes {
    /// For each segment. They overlap neither each other nor `outside`.
    std::vector<Slices> inside;
    Slices outside;
};

/// A mask for each segment, with its strokes and without the others. A lone segment with nothing
/// outside grows within a tolerance. Throws Error where no segment has strokes.
std::vector<Slices> grownFromStrokes(const ShownImage& shown, const GrowStrokes& strokes,
                                     const Device& device, Wand wand = {});

} // namespace voxcaliper
