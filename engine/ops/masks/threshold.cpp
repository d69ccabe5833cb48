#include "kernels/threshold/threshold.h"
#include "kernels/gaussian/gaussian.h"

#include "engine/masks/level.h"
#include "engine/masks/level_methods.h"
#include "engine/masks/reading.h"
#include "engine/ops/common.h"
#include "engine/ops/maps.h"
#include "engine/ops/masks/select.h"
#include "kernels/combine/combine.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace thresholds {
namespace {

const Param method{
    .key = "method",
    .label = "Automatic level",
    .kind = ParamKind::Choice,
    .help = "Li and triangle find dimmer objects than Otsu, and Yen suits a few bright ones.",
    .initial = "trimmed",
    .choices = {"trimmed", "objects", "li", "triangle", "yen", "mean", "otsu"},
    .choiceLabels = {"Otsu", "Otsu and Li", "Li", "triangle", "Yen", "mean", "Otsu, with outliers"},
    .resets = {"level", "offset", "low"},
    .formerDefaults = {{2, "otsu"}}};

const Param keep{.key = "keep",
                 .label = "Keep",
                 .kind = ParamKind::Choice,
                 .help = "Bright objects lie above the level, and dark objects at or below it.",
                 .initial = "above",
                 .choices = {"above", "below"},
                 .choiceLabels = {"bright objects", "dark objects"}};

/// Whether it is a mask or labels, whose numbers are no brightness.
bool takesAllLabels(const Context& context, const Image& image) {
    return context.choice(method) != "otsu" && image.content == Content::Labels;
}

/// Where the mask ends. A compressed one can pass for labels, and ends at half.
Level levelOfLabels(const Device& device, const Image& image) {
    const LabelReading reading = readAsLabels(device, image);
    return {reading.form == LabelReading::Soft ? reading.fullScale / 2 : 0,
            otsuLevelOf(device, image).range};
}

/// `name` tells the image from the step's others.
Level automaticLevel(const Context& context, const Image& image, const std::string& name) {
    if (context.choice(method) == "otsu") {
        return otsuLevelOf(context.device, image);
    }
    Level found = context.rememberOne("level of " + name, [&] {
        return (takesAllLabels(context, image) ? levelOfLabels : trimmedLevelOf)(context.device,
                                                                                 image);
    });
    if (takesAllLabels(context, image)) {
        return found;
    }
    static const std::map<std::string, double (*)(const kernels::Histogram&)> methods{
        {"li", liLevel}, {"triangle", triangleLevel}, {"yen", yenLevel}, {"mean", meanLevel}};
    if (const auto own = methods.find(context.choice(method)); own != methods.end()) {
        found.value = own->second(found.histogram);
    } else if (context.choice(method) == "objects") {
        found.value = objectLevel(found.histogram, context.params.contains(keep.key) &&
                                                       context.choice(keep) == "below");
    }
    return found;
}

std::vector<double> barsOf(const kernels::Histogram& histogram) {
    constexpr std::size_t mostBars = 64;
    const std::size_t bins = histogram.counts.size();
    std::vector<double> bars(std::min(bins, mostBars));
    for (std::size_t bin = 0; bin < bins; ++bin) {
        bars[bin * bars.size() / bins] += static_cast<double>(histogram.counts[bin]);
    }
    return bars;
}

Suggestion suggestLevel(const Context& context, const Image& image, const std::string& name) {
    const auto summary = image.channels.front()->summary(context.device);
    const kernels::Statistics& values = summary->statistics;
    if (values.count == 0) {
        return {};
    }
    // Smoothing leaves a flat image with the last digits of its floats uneven.
    const double rounding = isInteger(image.type()) ? 0 : 1e-6 * std::abs(values.maximum);
    if (values.maximum - values.minimum <= rounding) {
        return {values.maximum, {values.minimum - 1, values.maximum + 1}, 1};
    }
    constexpr double sliderSteps = 1000;
    const auto [level, range, histogram] = automaticLevel(context, image, name);
    const double step = roundStepBelow((range.high - range.low) / sliderSteps);
    if (isInteger(image.type())) {
        return {.value = std::floor(level),
                .range = range,
                .step = std::max(1.0, step),
                .histogram = barsOf(histogram)};
    }
    // A value that the field shows in full, so that typing it gives the same mask.
    const double digits = std::pow(10.0, -std::floor(std::log10(step)));
    return {.value = std::round(level * digits) / digits,
            .range = range,
            .step = step,
            .histogram = barsOf(histogram)};
}

Suggestion fromTheHistogram(const Context& context) {
    return suggestLevel(context, context.image("image"), "image");
}

const Param level{
    .key = "level",
    .label = "Level",
    .dimension = Dimension::Intensity,
    .help =
        "For bright objects, lower it if some are missed, and raise it if background is included.",
    .suggest = fromTheHistogram};

const Param lowest{.key = "low",
                   .label = "From",
                   .dimension = Dimension::Intensity,
                   .help = "Voxels below this value are left out.",
                   .suggest = fromTheHistogram};

const Param highest{.key = "high",
                    .label = "To",
                    .dimension = Dimension::Intensity,
                    .help = "Voxels above this value are left out.",
                    .suggest = [](const Context& context) {
                        Suggestion top = fromTheHistogram(context);
                        top.histogram.clear();
                        const Image& image = context.image("image");
                        top.value = top.range.high =
                            std::max(top.range.high,
                                     image.channels.front()->statistics(context.device).maximum);
                        return top;
                    }};

const Param radius{
    .key = "radius",
    .label = "Neighbourhood",
    .dimension = Dimension::Length,
    .help = "Set it somewhat above an object's radius. Raise it if objects come out hollow.",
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

            const Image mean = smoothed(device.share(0.1, 0.9), input, context.number(radius));
            return {subtracted(device.share(0.9, 1), input, mean)};
        });
    return std::get<Image>(made.front());
}

const Param offset{.key = "offset",
                   .label = "Offset",
                   .dimension = Dimension::Intensity,
                   .help = "This is how far a voxel must stand out from its neighbourhood. For "
                           "bright objects, raise it if background is included.",
                   .suggest = [](const Context& context) {
                       return suggestLevel(context, contrastOf(context),
                                           fmt::format("contrast({})", context.number(radius)));
                   }};

Values markSide(const Context& context, const Image& image, double at) {

    const auto mark = context.choice(keep) == "above" ? kernels::markAbove : kernels::markAtOrBelow;
    return {
        voxelByVoxel<std::uint8_t>(context.device, {image}, Content::Mask,
                                   [mark, at](const Device& own, const auto& images, auto* mask) {
                                       mark(own, images[0].pixels(own), at, mask);
                                   })};
}

Values run(Context& context) {
    const Image& image = context.image("image");
    if (context.params.at(level.key).isAutomatic && context.number(level) < Summary::lowestAir &&
        image.channels.front()->summary(context.device)->isPaddedCt()) {
        context.notices.emplace_back(
            "Otsu's level on all values separates this CT from its padded corners. To find the "
            "body, set Automatic level to Otsu (--method trimmed).");
    }
    if (context.params.at(level.key).isAutomatic && context.number(level) == 0 &&
        takesAllLabels(context, image) && holdsSeveralLabels(context.device.share(0, 0), image)) {
        context.notices.emplace_back("All labels are joined into one mask. To measure only one of "
                                     "them, use the step Select label in place of Threshold.");
    }
    if (!context.params.at(level.key).isAutomatic && context.choice(keep) == "above" &&
        context.number(level) < image.channels.front()->statistics(context.device).minimum) {
        context.notices.emplace_back(
            "All values lie above the level, so the mask is the whole image. Raise Level.");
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
            fmt::format("The lowest value, {}, is above the highest, {}. Lower From, or raise To.",
                        range.low, range.high));
    }
    return {maskWithin(context.device, context.image("image"), range)};
}

} // namespace
} // namespace thresholds

Operation betweenOperation() {
    using namespace thresholds;
    return {.id = "between",
            .label = "Two-sided threshold",
            .help = "Makes a mask of the voxels between two values, both included.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"mask", "Between", Kind::Mask}},
            .params = {lowest, highest, method},
            .run = runBetween,
            .reach = Reach(),
            .worksInTiles = true};
}

Operation localOperation() {
    using namespace thresholds;
    return {.id = "local",
            .label = "Local threshold",
            .help = "Makes a mask of the voxels that stand out from their neighbourhood.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"mask", "Local mask", Kind::Mask}},
            .params = {radius, offset, keep, method},
            .run = runLocal,
            .reach = Reach{{{radius.key, kernels::gaussianReach}}},
            .worksInTiles = true};
}

Operation thresholdOperation() {
    using namespace thresholds;
    return {.id = "threshold",
            .label = "Threshold",
            .help = "Makes a mask of the voxels that are brighter, or darker, than a level.",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"mask", "Mask", Kind::Mask}},
            .params = {level, method, keep},
            .run = run,
            .reach = Reach(),
            .worksInTiles = true};
}

} // namespace voxcaliper
