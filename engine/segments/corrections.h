#pragma once

#include "engine/annotations/annotation.h"
#include "engine/data/edit.h"
#include "engine/data/image.h"

/// Work by hand on a step's result. It is kept apart from that, so the step's sliders stay live.
/// A mask keeps the voxels that were added and removed. Of objects, one that was touched stays as
/// it was left, and the others follow the step.
namespace voxcaliper {

/// A step's mask or objects, before any correction. Each object has a class of its own, and its
/// label as the id of both.
struct Found {
    Geometry grid;
    Segments segments;
    bool isMask = false;
    bool mayOverlap = false;
};

Found foundIn(const Image& image, bool isMask, const Device& device);

/// Roughly, in memory.
Index bytesOf(const Found& found);

/// By rising label; a mask is always one object. Throws Error for a correction that is damaged, or
/// was made on other voxels.
Segments corrected(const Found& found, const HandWork& work);

/// The one edit that takes the place of `work`, for `corrected` to give `wanted`. It has no step or
/// time. A new object gets its id in `wanted`.
Edit correctionFor(const Found& found, const HandWork& work, Segments& wanted);

Image imageOf(const Found& found, const Segments& segments, const Device& device);

} // namespace voxcaliper
