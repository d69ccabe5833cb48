#include "engine/masks/reading.h"
#include "engine/ops/common.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/maps.h"
#include "kernels/combine/combine.h"
#include "kernels/gaussian/gaussian.h"

namespace voxcaliper {

namespace smoothing {
namespace {

const Param masksToo{
    .key = "masks-too",
    .label = "Smooth masks too",
    .kind = ParamKind::Flag,
    .help = "A mask or label file is normally left unsmoothed. Tick this to smooth it too.",
    .isAdvanced = true,
    .formerDefaults = {{2, true}}};

Suggestion aboutOneVoxel(const Context& context) {
    const double voxel = context.image("image").geometry.finestSpacing();
    const double step = roundStepBelow(voxel / 10);
    // A step that borrows the sigma has no such flag.
    const bool isSpared = context.params.contains(masksToo.key) && !context.flag(masksToo) &&
                          isReadyMask(context.image("image"));
    return {isSpared ? 0 : std::round(voxel / step) * step,
            {0, std::round(10 * voxel / step) * step},
            step};
}

const Param sigma{.key = "sigma",
                  .label = "Smoothing",
                  .dimension = Dimension::Length,
                  .help = "Raise it if noise makes the outlines ragged, and lower it to keep fine "
                          "detail. It is the sigma of a Gaussian blur.",
                  .suggest = aboutOneVoxel,
                  .limits = {0, kernels::finiteValues.high}};

Values run(Context& context) {
    const Image& image = context.image("image");
    return {context.number(sigma) == 0 ? image
                                       : smoothed(context.device, image, context.number(sigma))};
}

} // namespace
} // namespace smoothing

Image smoothed(const Device& device, const Image& image, double width) {
    if (image.isChunked()) {
        return filteredInTiles(
            device, channelOf(image, 0), kernels::gaussianReach * width,
            isInteger(image.type()) ? 8 : 20,
            [&](const Device& own, const Image& part) { return smoothed(own, part, width); });
    }
    if (!hasBlanks(device.share(0, 0.1), image)) {
        ImageDraft<float> output(device, image.geometry);
        kernels::gaussian(device.share(0.1, 1), image.pixels(device), image.geometry.size,
                          image.geometry.spacing, width, output.data());
        return filteredLike(image, std::move(output));
    }
    return filteredAmongBlanks(device, image,
                               [&](const Device& part, const float* input, float* output) {
                                   kernels::gaussian(part, input, image.geometry.size,
                                                     image.geometry.spacing, width, output);
                               });
}

Image filteredAmongBlanks(const Device& device, const Image& image,
                          const std::function<void(const Device&, const float*, float*)>& filter) {
    const Geometry& grid = image.geometry;
    const Image input = asFloat(device.share(0, 0.1), image);
    const float* values = floatData(device, input);
    ImageDraft<float> output(device, grid);
    if (!hasBlanks(device.share(0.1, 0.1), image)) {
        filter(device.share(0.1, 1), values, output.data());
        return filteredLike(image, std::move(output));
    }
    const Index count = voxelCount(grid.size);
    const bool zeroIsBlank = image.content == Content::Measure;
    const ImageDraft<float> scratch(device, grid, 2);
    kernels::weighPresent(device.share(0.1, 0.1), values, count, zeroIsBlank, scratch.data(0),
                          scratch.data(1));
    filter(device.share(0.1, 0.55), scratch.data(0), output.data());
    filter(device.share(0.55, 1), scratch.data(1), scratch.data(0));
    kernels::divideByWeights(device.share(1, 1), values, count, zeroIsBlank, output.data(),
                             scratch.data(0));
    return filteredLike(image, std::move(output));
}

Operation smoothOperation() {
    using namespace smoothing;
    return {.id = "smooth",
            .label = "Smooth",
            .help = "Reduces noise with a Gaussian blur that is equally wide in every direction.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"image", "Smoothed", Kind::Scalar}},
            .params = {sigma, masksToo},
            .run = run,
            .reach = Reach{{{sigma.key, kernels::gaussianReach}}},
            .worksInTiles = true};
}

} // namespace voxcaliper
