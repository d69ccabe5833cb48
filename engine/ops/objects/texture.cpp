#include "engine/data/grids.h"
#include "engine/graph/prompt.h"
#include "engine/objects/radiomics.h"
#include "engine/ops/objects/object_steps.h"
#include "kernels/labels/cooccurrence.h"
#include "kernels/labels/ranks.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace texture {
namespace {

const Param binning{.key = "binning",
                    .label = "Grey levels",
                    .kind = ParamKind::Choice,
                    .help = "A fixed width suits calibrated values, such as HU or SUV.",
                    .initial = "count",
                    .choices = {"count", "width"},
                    .choiceLabels = {"a fixed number", "of a fixed width"}};
const Param bins{.key = "bins",
                 .label = "Levels",
                 .help = "Each object's range of values is divided into so many.",
                 .suggest = [](const Context&) { return Suggestion{32, {2, 128}, 1}; },
                 .limits = {2, kernels::mostGreyLevels},
                 .onlyWith = {binning.key, {"count"}}};
const Param width{.key = "width",
                  .label = "Width",
                  .help = "The levels begin at each object's lowest value.",
                  .suggest = [](const Context&) { return Suggestion{25, {1, 100}, 1}; },
                  .limits = {1e-30, kernels::finiteValues.high},
                  .onlyWith = {binning.key, {"width"}}};

kernels::GreyLevels levelsFor(const Context& context, const kernels::Spread& spread) {
    const double range = spread.maximum - spread.minimum;
    if (spread.count == 0 || range == 0) {
        return {spread.minimum, 1, 1, 1};
    }
    if (context.choice(binning) == "count") {
        const double count = std::floor(context.number(bins));
        return {spread.minimum, count, range, static_cast<int>(count)};
    }
    if (range / context.number(width) >= kernels::mostGreyLevels) {
        throw Error(fmt::format(
            "An object's values span {:.4g}, which is over {} grey levels. Raise Width.", range,
            kernels::mostGreyLevels));
    }
    return {spread.minimum, 1, context.number(width),
            static_cast<int>(range / context.number(width)) + 1};
}

std::vector<double> histogramOf(std::span<const float> sorted, const kernels::GreyLevels& levels) {
    std::vector<double> counts(levels.count);
    for (int level = 0; level < levels.count; ++level) {
        const auto end = std::ranges::partition_point(sorted, [&](double value) {
            return level == levels.count - 1 ||
                   (value - levels.low) * levels.times / levels.over < level + 1;
        });
        counts[level] = static_cast<double>(end - sorted.begin());
        sorted = {end, sorted.end()};
    }
    return counts;
}

Values run(Context& context) {
    const Device& device = context.device;
    Shapes objects = *context.shapes("objects");
    const Image& whole = context.image("image");
    if (whole.channels.size() > 1 && whole.content != Content::Colour && !whole.hasAlpha) {
        throw Prompt("Choose the channel whose texture is to be measured (--other-channel).");
    }
    const Image image =
        valuesOnGrid(device.share(0, 0), asScalar(device.share(0, 0), whole), objects.grid);
    const Image rows = rowMapOf(context);
    const kernels::LabelMap map = labelMapOf(device, rows, objects);
    const std::vector spreads = kernels::spreadsOf(device.share(0, 0.1), map, image.pixels(device));
    std::vector<kernels::GreyLevels> levels(spreads.size());
    std::ranges::transform(spreads, levels.begin(),
                           [&](const kernels::Spread& own) { return levelsFor(context, own); });
    const kernels::RankedValues ranked(device.share(0.1, 0.3), map, image.pixels(device), spreads);
    const std::vector<float> values = ranked.all();

    std::vector<Column> columns;
    for (const auto family : {std::span<const radiomics::Feature>(radiomics::statistics),
                              std::span<const radiomics::Feature>(radiomics::textures)}) {
        for (const auto& [key, label, hasUnit] : family) {
            columns.push_back(measuredColumn(key, label, hasUnit ? image.valueUnit : "",
                                             std::vector<double>(objects.size(), NAN)));
        }
    }
    kernels::forCooccurrences(
        device.share(0.3, 1), map, image.pixels(device), levels,
        [&](kernels::Label label, std::span<const std::uint32_t> counts) {
            if (const std::span own =
                    std::span(values).subspan(ranked.starts()[label], spreads[label].count);
                !own.empty()) {
                auto column = columns.begin();
                for (const double feature :
                     radiomics::statisticsOf(own, histogramOf(own, levels[label]))) {
                    column++->values[label - 1] = feature;
                }
                for (const double feature : radiomics::texturesOf(counts, levels[label].count)) {
                    column++->values[label - 1] = feature;
                }
            }
        });
    Table& table = objects.table;
    for (const Column& column : columns) {
        table.add(column, false);
    }
    std::vector<std::string> shown;
    std::ranges::transform(table.shown(), std::back_inserter(shown), &Column::key);
    std::ranges::transform(
        columns, std::inserter(shown, shown.begin() + 1 + std::ranges::count(shown, "name")),
        &Column::key);
    table.showOnly(std::move(shown));
    if (objects.grid.coarsestSpacing() > 1.1 * objects.grid.finestSpacing()) {
        context.notices.emplace_back(
            "The voxels' sides are unequal, and texture is measured between neighbours as they "
            "are. Resample the image to compare it with others.");
    }
    return withMap(context, std::move(objects), {});
}

} // namespace
} // namespace texture

Operation textureOperation() {
    using namespace texture;
    return {.id = "texture",
            .label = "Texture",
            .help = "Adds each object's first-order statistics and grey-level co-occurrence "
                    "(Haralick) features, as IBSI defines them.",
            .inputs = {objectsPort(), {"image", "Values from", Kind::Channels}},
            .outputs = objectOutputs("With texture"),
            .params = {binning, bins, width, colourParam()},
            .run = run};
}

} // namespace voxcaliper
