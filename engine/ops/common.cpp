#include "engine/ops/common.h"

#include "engine/ops/in_tiles/distance.h"
#include "kernels/distance/distance.h"
#include "kernels/threshold/threshold.h"

namespace voxcaliper {

Index voxelsIn(const Device& device, const Image& mask) {
    return std::llround(mask.channels.front()->statistics(device.share(0, 0)).sum);
}

Image distanceIn(const Device& device, const Image& mask, bool invert) {
    if (mask.isChunked()) {
        return distanceInTiles(device, mask, {.invert = invert}).image;
    }
    const Geometry& grid = mask.geometry;
    ImageDraft<float> distances(device, grid);
    kernels::distanceTransform(device, maskData(device, mask), grid.size, grid.spacing,
                               {.invert = invert}, {distances.data()});
    return std::move(distances).finish(Content::Distance, grid.unit);
}

Image maskWithin(const Device& device, const Image& image, const ValueRange& range) {
    return voxelByVoxel<std::uint8_t>(device, {channelOf(image, 0)}, Content::Mask,
                                      [range](const Device& own, const auto& images, auto* mask) {
                                          kernels::markWithin(own, images[0].pixels(own), range,
                                                              mask);
                                      });
}

Image subtracted(const Device& device, const Image& first, const Image& second,
                 const std::string& unit) {
    return voxelByVoxel<float>(
        device, {first, second}, Content::Intensity,
        [](const Device& own, const auto& images, float* output) {
            kernels::subtract(own, floatData(own, images[0]), floatData(own, images[1]),
                              voxelCount(images[0].geometry.size), output);
        },
        unit);
}

Image combined(const Device& device, const Image& first, const Image& second,
               kernels::Combination how) {
    return voxelByVoxel<std::uint8_t>(
        device, {first, second}, Content::Mask,
        [how](const Device& own, const auto& images, auto* mask) {
            kernels::combine(own, maskData(own, images[0]), maskData(own, images[1]),
                             voxelCount(images[0].geometry.size), how, mask);
        });
}

std::function<Values(Context&)> tiledFilter(const std::function<Values(Context&)>& run,
                                            const std::function<double(const Context&)>& reachOf,
                                            Index workBytes) {
    return [=](Context& context) -> Values {
        const Image& image = context.image("image");
        if (!image.isChunked()) {
            return run(context);
        }
        return {filteredInTiles(context.device, image, reachOf(context), workBytes,
                                [&](const Device& device, const Image& part) {
                                    Context own = context;
                                    own.device = device;
                                    own.inputs["image"] = part;
                                    return std::get<Image>(run(own).front());
                                })};
    };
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
