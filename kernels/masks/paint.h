#pragma once

#include "kernels/labels/labels.h"
#include "kernels/masks/polygons.h"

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

} // namespace voxcaliper::kernels
