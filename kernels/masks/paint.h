#pragma once

#include "kernels/labels/labels.h"
#include "kernels/masks/polygons.h"
#include "kernels/stars/star.h"

namespace voxcaliper::kernels {

/// A polygon or runs in one slice.
struct Patch {
    Label label;
    const Polygon* polygon;
    const Runs* runs;
    Index slice = 0;
};

/// Rasterises all patches in one batch, into labels that are 0 before. Where they overlap, the
/// higher label wins.
void paintPatches(const Device& device, const std::vector<Patch>& all, const Size3& size,
                  Label* labels);

/// In the memory of the device.
struct StarBatch {
    const Star* stars;
    const std::int32_t* slices;
    /// The places of those to paint. The first gets the label `count`, and the last 1.
    const std::int32_t* order;
    Index count;
    /// The stars' pixels for each of the labels'.
    std::array<float, 2> zoom;
    /// Where the labels are a part of the image, their first voxel. The stars must lie in their
    /// slices.
    Voxel origin{};
};

/// Likewise for stars, which get the pixels whose centres they hold.
void paintStars(const Device& device, const StarBatch& batch, const Size3& size, Label* labels);

} // namespace voxcaliper::kernels
