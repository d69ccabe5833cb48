#include "kernels/threshold/threshold.h"

#include "engine/ops/common.h"
#include "kernels/combine/combine.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

Suggestion otsuOf(const Device& device, const Image& image) {
    const auto summary = image.channels.front()->summary(device);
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

Suggestion byOtsu(const Context& context) {
    return otsuOf(context.device, context.image("image"));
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

const Param lowest{.key = "low",
                   .label = "From",
                   .dimension = Dimension::Intensity,
                   .help = "The lowest value that is kept.",
                   .suggest = byOtsu};

const Param highest{.key = "high",
                    .label = "To",
                    .dimension = Dimension::Intensity,
                    .help = "The highest value that is kept.",
                    .suggest = [](const Context& context) {
                        Suggestion top = byOtsu(context);
                        top.value = top.range.high;
                        return top;
                    }};

const Param radius{.key = "radius",
                   .label = "Neighbourhood",
                   .dimension = Dimension::Length,
                   .help = "The sigma of the local mean; somewhat more than an object's radius.",
                   .suggest =
                       [](const Context& context) {
                           return lengthInVoxels(context.image("image").geometry, 20, 100);
                       },
                   .limits = {0, kernels::finiteValues.high}};

/// The image minus its local mean.
Image contrastOf(const Context& context) {
    const Values made =
        context.remember(fmt::format("contrast({})", context.number(radius)), [&]() -> Values {
            const Device& device = context.device;
            const Image input = asFloat(device.share(0, 0.1), context.image("image"));
            const Geometry& grid = input.geometry;
            ImageDraft<float> contrast(device, grid);
            kernels::gaussian(device.share(0.1, 0.9), floatData(device, input), grid.size,
                              grid.spacing, context.number(radius), contrast.data());
            kernels::subtract(device.share(0.9, 1), floatData(device, input), contrast.data(),
                              voxelCount(grid.size), contrast.data());
            return {std::move(contrast).finish(Content::Intensity)};
        });
    return std::get<Image>(made.front());
}

const Param offset{
    .key = "offset",
    .label = "Offset",
    .dimension = Dimension::Intensity,
    .help = "The level, over the local mean. The first value is Otsu's.",
    .suggest = [](const Context& context) { return otsuOf(context.device, contrastOf(context)); }};

Values markSide(const Context& context, const Image& image, double at) {
    const Device& device = context.device;
    ImageDraft<std::uint8_t> mask(device, image.geometry);
    const auto mark = context.choice(keep) == "above" ? kernels::markAbove : kernels::markAtOrBelow;
    mark(device, image.pixels(device), at, mask.data());
    return {std::move(mask).finish(Content::Mask)};
}

Values run(Context& context) {
    const Image& image = context.image("image");
    if (context.params.at(level.key).isAutomatic && context.number(level) < Summary::lowestAir &&
        image.channels.front()->summary(context.device)->isPaddedCt()) {
        context.notices.emplace_back("The automatic level only parts this CT from its padded "
                                     "corners; -500 gives the body, and 200 bone.");
    }
    return markSide(context, image, context.number(level));
}

Values runLocal(Context& context) {
    return markSide(context, contrastOf(context), context.number(offset));
}

Values runBetween(Context& context) {
    const ValueRange range{context.number(lowest), context.number(highest)};
    if (range.low > range.high) {
        throw Error(
            fmt::format("The lowest value, {}, is above the highest, {}.", range.low, range.high));
    }
    return {maskWithin(context.device, context.image("image"), range)};
}

} // namespace

Operation betweenOperation() {
    return {.id = "between",
            .label = "Two-sided threshold",
            .help = "Makes a mask of the voxels between two values, both included.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"mask", "Between", Kind::Mask}},
            .params = {lowest, highest},
            .run = runBetween};
}

Operation localOperation() {
    return {.id = "local",
            .label = "Local threshold",
            .help = "Makes a mask of the voxels that stand out from their neighbourhood.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"mask", "Local mask", Kind::Mask}},
            .params = {radius, offset, keep},
            .run = runLocal};
}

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
