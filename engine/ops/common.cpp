#include "engine/ops/common.h"

#include "kernels/distance/distance.h"
#include "kernels/threshold/threshold.h"

namespace voxcaliper {

Index voxelsIn(const Device& device, const Image& mask) {
    return std::llround(mask.channels.front()->statistics(device.share(0, 0)).sum);
}

Image distanceIn(const Device& device, const Image& mask, bool invert) {
    const Geometry& grid = mask.geometry;
    ImageDraft<float> distances(device, grid);
    kernels::distanceTransform(device, maskData(device, mask), grid.size, grid.spacing,
                               {.invert = invert}, {distances.data()});
    return std::move(distances).finish(Content::Distance, grid.unit);
}

Image maskWithin(const Device& device, const Image& image, const ValueRange& range) {
    ImageDraft<std::uint8_t> mask(device, image.geometry);
    kernels::markWithin(device, image.pixels(device), range, mask.data());
    return std::move(mask).finish(Content::Mask);
}

Image combined(const Device& device, const Image& first, const Image& second,
               kernels::Combination how) {
    ImageDraft<std::uint8_t> mask(device, first.geometry);
    kernels::combine(device, maskData(device, first), maskData(device, second),
                     voxelCount(first.geometry.size), how, mask.data());
    return std::move(mask).finish(Content::Mask);
}

Suggestion lengthInVoxels(const Geometry& grid, double voxels, double most) {
    const double voxel = grid.finestSpacing();
    const double step = roundStepBelow(voxel * most / 200);
    // Rounded up, so that the voxels at that distance are within it.
    const auto inSteps = [&](double count) {
        return withDigits(std::ceil(count * voxel / step - 1e-4) * step, 10);
    };
    return {inSteps(voxels) + 0.0, {0, inSteps(most)}, step};
}

Image withSegments(Image labels, const std::vector<std::pair<std::string, Rgb>>& segments) {
    Segmentation named;
    for (int label = 1; const auto& [name, colour] : segments) {
        named.segments.push_back({name, colour, 0, label++});
    }
    labels.content = Content::Labels;
    labels.segmentation = std::make_shared<Segmentation>(std::move(named));
    return labels;
}

} // namespace voxcaliper
