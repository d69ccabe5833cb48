#pragma once

#include "engine/annotations/annotation.h"
#include "engine/data/image.h"

/// Between objects and label images, whose segments carry the names and colours.
namespace voxcaliper {

enum class Stacking { LaterOnTop, SmallerOnTop };

/// Each object has its place in the list, from 1, or with `byClass` that of its class.
Image flatLabels(const Device& device, const Labelling& labelling, const Classes& classes,
                 const Geometry& grid, Stacking stacking, bool byClass = false);

/// Likewise with as many layers as it takes to keep every object whole.
Image layeredLabels(const Device& device, const Labelling& labelling, const Classes& classes,
                    const Geometry& grid);

/// Likewise with the label, name and colour of the segment at each object's place.
Image imageOfSegments(const Device& device, const Labelling& labelling, Segmentation segments,
                      const Geometry& grid, bool mayOverlap);

/// Those that have voxels, rising, layer by layer. The segment is null where it has none. Throws
/// Error for values that are no labels.
void forEachLabel(const Image& labels, const Device& device,
                  const std::function<void(std::uint32_t, const Segment*, Slices)>& visit);

/// An object for each label that has voxels, in rising order, layer by layer. Named segments add
/// their classes. Throws Error for values that are no labels.
Labelling labellingOf(const Image& labels, Classes& classes, const Device& cpu);

/// Of 0 and 1.
Image maskImage(const Runs& runs, const Size3& size);

} // namespace voxcaliper
