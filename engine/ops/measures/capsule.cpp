#include "engine/ops/measures/capsule.h"

#include "engine/data/grids.h"
#include "engine/ops/labels/pieces.h"
#include "engine/ops/masks/select.h"
#include "kernels/distance/distance.h"
#include "kernels/surfaces/surfaces.h"

namespace voxcaliper {

Image coreOf(const Device& device, const Image& organ, double depth, const Geometry& grid) {
    // An organ's mask may spare its lesions and vessels.
    const Image whole = withoutHoles(device, maskOfAllLabels(device, organ));
    const Geometry& own = whole.geometry;
    ImageDraft<std::uint8_t> surface(device, own);
    kernels::markSurface(device, maskData(device, whole), own.size, surface.data());
    const Image deep =
        maskWithin(device, distanceIn(device, std::move(surface).finish(Content::Mask), true),
                   {exclusive(depth * unitRatio(grid, own)), infinity});
    return onGrid(device, combined(device, whole, deep, kernels::Combination::Intersection), grid);
}

Image keptWithin(const Image& distances, const Image& mask) {
    const Device cpu;
    const std::span all(floatData(cpu, distances), voxelCount(mask.geometry.size));
    ImageDraft<float> kept(cpu, mask.geometry);
    std::ranges::transform(
        all, std::span(maskData(cpu, mask), all.size()), kept.data(),
        [](float distance, std::uint8_t isKept) { return isKept != 0 ? distance : INFINITY; });
    return std::move(kept).finish(distances.content);
}

} // namespace voxcaliper
