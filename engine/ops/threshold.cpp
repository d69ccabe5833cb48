#include "kernels/threshold/threshold.h"

#include "engine/operation.h"

namespace voxcaliper {

namespace {

Suggestion byOtsu(const Context& context) {
    const Image& image = context.image("image");
    const auto summary = image.channels.front()->summary(context.device);
    const kernels::Statistics& values = summary->statistics;
    if (values.count == 0) {
        return {};
    }
    if (values.minimum == values.maximum) {
        return {values.minimum, {values.minimum - 1, values.minimum + 1}, 1};
    }
    constexpr double sliderSteps = 1000;
    const double step = roundStepBelow((values.maximum - values.minimum) / sliderSteps);
    const double level = kernels::otsuLevel(summary->histogram);
    const ValueRange range{values.minimum, values.maximum};
    if (isInteger(image.type())) {
        return {std::floor(level), range, std::max(1.0, step)};
    }
    // A value that the field shows in full, so that typing it gives the same mask.
    const double digits = std::pow(10.0, -std::floor(std::log10(step)));
    return {std::round(level * digits) / digits, range, step};
}

const Param level{.key = "level",
                  .label = "Level",
                  .dimension = Dimension::Intensity,
                  .help = "Where the structure ends. The first value is Otsu's.",
                  .suggest = byOtsu};

const Param keep{.key = "keep",
                 .label = "Keep",
                 .kind = ParamKind::Choice,
                 .help = "Whether the structure is above the level, or at and below it.",
                 .initial = "above",
                 .choices = {"above", "below"}};

Values run(Context& context) {
    const Device& device = context.device;
    const Image& image = context.image("image");
    ImageDraft<std::uint8_t> mask(device, image.geometry);
    const auto mark = context.choice(keep) == "above" ? kernels::markAbove : kernels::markAtOrBelow;
    mark(device, image.pixels(device), context.number(level), mask.data());
    return {std::move(mask).finish(Content::Mask)};
}

} // namespace

Operation thresholdOperation() {
    return {.id = "threshold",
            .label = "Threshold",
            .help = "Makes a mask of the voxels on one side of a level.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"mask", "Mask", Kind::Mask}},
            .params = {level, keep},
            .run = run};
}

} // namespace voxcaliper
