#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/graph/pipeline.h"
#include "engine/objects/label_rows.h"
#include "engine/objects/surface_steps.h"
#include "engine/ops/common.h"
#include "engine/ops/maps.h"
#include "kernels/labels/longest.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <numeric>
#include <ranges>

namespace voxcaliper {

namespace measure {
namespace {

using kernels::Label;

const Param colour{.key = "colour",
                   .label = "Colour by",
                   .kind = ParamKind::Segment,
                   .help = "Choose a measurement to colour the objects by its value.",
                   .suggest = [](const Context&) { return Suggestion(); },
                   .limits = {0, 0}};

/// An object that reaches into a mask really is at a distance of 0 from it.
const Param zeros = zerosParam([](const Image& image) {
    return isMeasuredInStructure(image) &&
           std::ranges::count(image.channelNames, distanceFromMask) == 0;
});

const Param surface{.key = "surface",
                    .label = "Surface method",
                    .kind = ParamKind::Choice,
                    .help = "Classic is the usual Crofton estimate from neighbouring voxels. It "
                            "applies only to square pixels and cubic voxels.",
                    .initial = "fitted",
                    .choices = {"fitted", "classic"},
                    .isAdvanced = true,
                    .formerDefaults = {{2, "classic"}}};

bool usesClassicSurface(const Context& context) {
    const Geometry& grid = context.image("labels").geometry;
    const double finest =
        std::min({grid.spacing[0], grid.spacing[1], grid.isVolume() ? grid.spacing[2] : infinity});
    return context.choice(surface) == "classic" && grid.coarsestSpacing() < 1.01 * finest;
}

/// Returns the layer's labels as numbered from 1. `values` are on the labels' grid.
Image addRows(const Context& context, const Device& device, int layer, const Image& values,
              std::vector<LabelRow>& rows) {
    const Image& labels = context.image("labels");
    const Geometry& grid = labels.geometry;
    ImageDraft<Label> draft(device, grid);
    const std::vector<Label> present = kernels::compactLabels(
        device.share(0, 0.2), labels.channels[layer]->pixels(device), grid.size, draft.data());
    Image compact = std::move(draft).finish(Content::Labels);
    const kernels::LabelMap map{compact.pixels(device), grid.size,
                                static_cast<Label>(present.size() - 1)};
    const auto extents = kernels::extentsOf(device.share(0.2, 0.35), map);
    const bool isClassic = usesClassicSurface(context);
    const auto surfaces =
        kernels::surfacesOf(device.share(0.35, 0.7), map,
                            (isClassic ? neighbourSurfaceSteps : fittedSurfaceSteps)(grid));
    const auto longest = kernels::longestDiametersOf(device.share(0.7, 0.7),
                                                     static_cast<const Label*>(map.labels.data),
                                                     grid.size, grid.spacing, extents);
    const std::size_t first = rows.size();
    rows.reserve(first + map.count);
    for (Label i = 1; i <= map.count; ++i) {
        // No shape has less surface than a sphere, though the estimate for a few voxels may.
        const double least = isClassic ? 0 : equalSphereSurface(extents[i], grid);
        rows.push_back({present[i], layer, extents[i], std::max(surfaces[i], least), longest[i]});
    }
    for (const ChannelPtr& channel : values.channels) {
        const auto spreads = kernels::spreadsOf(device.share(0.7, 1), map, channel->pixels(device),
                                                context.choice(zeros) == "skip");
        for (Label i = 1; i <= map.count; ++i) {
            rows[first + i - 1].spreads.push_back(spreads[i]);
        }
    }
    return compact;
}

/// The objects, the first layer's labels as numbered from 1, and how many objects have values in no
/// voxel and only in some.
Values tabulate(const Context& context) {
    const Image& labels = context.image("labels");
    const Geometry& grid = labels.geometry;
    Image image = context.image("image");
    const bool isItself = context.origins.at("image") == context.origins.at("labels");
    image.channels.resize(isItself ? 0 : image.channels.size() - (image.hasAlpha ? 1 : 0));
    const Image values = isItself ? image : valuesOnGrid(context.device.share(0, 0), image, grid);

    std::vector<LabelRow> rows;
    const Image compact = addRows(context, context.device, 0, values, rows);
    for (int layer = 1; layer < std::ssize(labels.channels); ++layer) {
        addRows(context, context.device.share(1, 1), layer, values, rows);
    }

    std::vector<Index> lacking(2);
    for (const LabelRow& row : rows) {
        if (!row.spreads.empty() && row.spreads[0].count < row.extent.voxels) {
            ++lacking[row.spreads[0].count > 0 ? 1 : 0];
        }
    }
    return {std::make_shared<const Shapes>(shapesOf(rows, labels, values)), compact,
            listAsImage<double>(lacking)};
}

Image painted(const Device& device, const Image& compact, const Column& column) {
    std::vector<float> table{0};
    ValueRange range{infinity, -infinity};
    for (const double value : column.values) {
        // 0 would be background.
        table.push_back(value == 0 ? std::numeric_limits<float>::min() : static_cast<float>(value));
        range = {std::min(range.low, value), std::max(range.high, value)};
    }
    ImageDraft<float> draft(device, compact.geometry);
    const Pixels labels = compact.pixels(device);
    kernels::lookUp(device, static_cast<const Label*>(labels.data), labels.count, table,
                    draft.data());
    Image map = std::move(draft).finish(Content::Measure, column.unit);
    map.channelNames = {column.label};
    if (range.high > range.low) {
        map.window = range;
    }
    return map;
}

Image mapOf(Context& context, const Table& table, const Image& compact) {
    auto& choices = context.params.at(colour.key).suggestion.segments = {{"Label", 0.0}};
    for (const Column* column : table.shown() | std::views::drop(1)) {
        if (column->texts.empty()) {
            choices.emplace_back(column->label, column->key);
        }
    }
    const auto* key = std::get_if<std::string>(&context.valueOf(colour));
    if (key == nullptr || *key == "label") {
        Image labels = channelOf(context.image("labels"), 0);
        labels.content = Content::Labels;
        return labels;
    }
    if (table.find(*key) == nullptr || table.find(*key)->values.size() < table.rows()) {
        throw Error(fmt::format("There is no column \"{}\"; the columns are: {}.", *key,
                                listed(table.columns(), &Column::key)));
    }
    return painted(context.device.share(1, 1), compact, *table.find(*key));
}

Values run(Context& context) {
    const Values stage = context.remember(
        fmt::format("table({},{})", context.choice(zeros), context.choice(surface)),
        [&] { return tabulate(context); });
    const Shapes& objects = *std::get<ShapesPtr>(stage[0]);
    const Table& table = objects.table;
    addNotices(context.notices, noticesOfLiningUp(objects.grid, context.image("image").geometry));
    const std::span lacking = listIn<Index>(stage[2]);
    const char* blanks = context.choice(zeros) == "skip" ? "0 or NaN" : "NaN";
    if (lacking[0] > 0) {
        context.notices.push_back(
            fmt::format("Objects that lie outside the image, or hold only {}, have no values: {}.",
                        blanks, lacking[0]));
    }
    if (lacking[1] > 0) {
        context.notices.push_back(fmt::format("Objects that lie partly outside the image, or hold "
                                              "{}, are measured where they have values: {}.",
                                              blanks, lacking[1]));
    }
    const auto count = static_cast<double>(objects.size());
    const bool isVolume = objects.grid.isVolume();
    Numbers numbers{{"count", "Count", count, "", NamedNumber::Answer}};
    for (const auto& [key, label] : {std::pair{"volume", isVolume ? "Mean volume" : "Mean area"},
                                     {"diameter", "Mean equivalent diameter"},
                                     {"nearest", "Mean nearest centre"}}) {
        const Column& column = *table.find(key);
        numbers.push_back({"mean_" + column.key, label,
                           std::accumulate(column.values.begin(), column.values.end(), 0.0) / count,
                           column.unit});
    }
    const Column& volumes = *table.find("volume");
    const bool isOfAFile = namesSource(context.origins.at("labels"));
    numbers.push_back({"total_volume", isVolume ? "Total volume" : "Total area",
                       std::accumulate(volumes.values.begin(), volumes.values.end(), 0.0),
                       volumes.unit, isOfAFile ? NamedNumber::Answer : NamedNumber::Usual});
    if (const auto cut = std::ranges::count(table.find("on_border")->values, 1);
        cut > 0 && isOfAFile && isVolume) {
        context.notices.push_back(
            fmt::format("Segments that reach the border of the image: {} of {}. Only their part "
                        "inside it is measured; see the column On border.",
                        cut, objects.size()));
    }
    if (count == 0) {
        context.notices.emplace_back("There are no objects to measure.");
    }
    Image map = mapOf(context, table, std::get<Image>(stage[1]));
    map.emphasis = Emphasis::Bordered;
    return {stage[0], map, numbers};
}

} // namespace
} // namespace measure

Operation measureOperation() {
    return {.id = "measure",
            .label = "Measure labels",
            .help = "Makes a table with each object's size, shape and position, and the image's "
                    "values in it.",
            .inputs = {{.key = "labels",
                        .label = "Labels",
                        .kind = Kind::Labels,
                        .request = "Open a mask or a label image to measure."},
                       {"image", "Values from", Kind::Channels}},
            .outputs = {{"objects", "Measured objects", Kind::Shapes},
                        {.key = "map", .label = "Coloured objects", .isAside = true},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {measure::colour, measure::zeros, measure::surface},
            .run = measure::run};
}

} // namespace voxcaliper
