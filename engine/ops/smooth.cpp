#include "engine/operation.h"
#include "kernels/gaussian/gaussian.h"

namespace voxcaliper {

namespace {

Suggestion aboutOneVoxel(const Context& context) {
    const double voxel = context.image("image").geometry.finestSpacing();
    const double step = roundStepBelow(voxel / 10);
    return {std::round(voxel / step) * step, {0, std::round(10 * voxel / step) * step}, step};
}

const Param sigma{.key = "sigma",
                  .label = "Sigma",
                  .dimension = Dimension::Length,
                  .help = "Detail smaller than this is blurred away; 0 leaves the image as it is.",
                  .suggest = aboutOneVoxel,
                  .limits = {0, kernels::finiteValues.high}};

Values run(Context& context) {
    const Device& device = context.device;
    const Image& image = context.image("image");
    if (context.number(sigma) == 0) {
        return {image};
    }
    const Image input = asFloat(device.share(0, 0.1), image);
    ImageDraft<float> smoothed(device, image.geometry);
    kernels::gaussian(device.share(0.1, 1), static_cast<const float*>(input.pixels(device).data),
                      image.geometry.size, image.geometry.spacing, context.number(sigma),
                      smoothed.data());
    Image result = std::move(smoothed).finish(Content::Intensity, image.valueUnit);
    result.window = image.window;
    return {result};
}

} // namespace

Operation smoothOperation() {
    return {.id = "smooth",
            .label = "Smooth",
            .help = "Gaussian smoothing, equally wide in every direction.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"image", "Smoothed", Kind::Scalar}},
            .params = {sigma},
            .run = run};
}

} // namespace voxcaliper
