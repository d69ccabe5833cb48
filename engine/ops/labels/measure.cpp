#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/graph/pipeline.h"
#include "engine/objects/label_rows.h"
#include "engine/objects/number_list.h"
#include "engine/objects/surface_steps.h"
#include "engine/ops/labels/label_maps.h"
#include "engine/ops/maps.h"
#include "engine/ops/objects/object_steps.h"
#include "kernels/labels/ranks.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <future>
#include <numeric>
#include <ranges>

namespace voxcaliper {

namespace measure {
namespace {

using kernels::Label;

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

const Param percentiles{
    .key = "percentiles",
    .label = "Percentiles",
    .kind = ParamKind::Text,
    .help = "Type numbers such as 10, 90 to get those percentiles beside the median.",
    .initial = "",
    .isAdvanced = true};

const Param hull{.key = "hull",
                 .label = "Solidity and axial diameter",
                 .kind = ParamKind::Flag,
                 .help = "They take a while in a large volume, so there they start switched off.",
                 .suggestChoice = [](const Context& context) {
                     constexpr Index mostVoxels = 1 << 22;
                     const Geometry& grid = context.image("labels").geometry;
                     return !grid.isVolume() || voxelCount(grid.size) <= mostVoxels ||
                            namesSource(context.origins.at("labels"));
                 }};

const Param pieces{.key = "pieces",
                   .label = "Split a mask into its pieces",
                   .kind = ParamKind::Flag,
                   .help =
                       "Where there is only one label, each connected component becomes an object.",
                   .isAdvanced = true};

std::vector<double> percentilesIn(const Context& context) {
    constexpr std::size_t most = 20;
    std::vector<double> all = numbersIn(context.choice(percentiles), percentiles.label);
    if (all.size() > most ||
        std::ranges::any_of(all, [](double own) { return own < 0 || own > 100; })) {
        throw Error(fmt::format("Percentiles are up to {} numbers from 0 to 100.", most));
    }
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
}

Image labelsIn(const Context& context) {
    const Image& labels = context.image("labels");
    if (!context.flag(pieces) || labels.channels.size() > 1) {
        return labels;
    }
    const Device device = context.device.share(0, 0);
    if (compacted(device, labels).second.size() != 2) {
        return labels;
    }
    const auto [parts, count] = piecesOf(device, maskWithin(device, labels, {0.5, infinity}),
                                         kernels::Connectivity::Face, false);
    return count > 1 ? parts : labels;
}

/// The median, and then the percentiles.
std::vector<double> sharesIn(const Context& context) {
    std::vector<double> shares{0.5};
    std::ranges::transform(percentilesIn(context), std::back_inserter(shares),
                           [](double percent) { return percent / 100; });
    return shares;
}

void addValues(const Context& context, const Device& device, const kernels::LabelMap& map,
               const Pixels& pixels, std::span<LabelRow> rows) {
    const bool skipsZeros = context.choice(zeros) == "skip";
    const auto spreads = kernels::spreadsOf(device, map, pixels, skipsZeros);
    for (Label i = 1; i <= map.count; ++i) {
        rows[i - 1].spreads.push_back(spreads[i]);
    }
    const kernels::RankedValues ranked(device.share(1, 1), map, pixels, spreads, skipsZeros);
    for (const double share : sharesIn(context)) {
        const std::vector<double> found = ranked.quantiles(share);
        for (Label i = 1; i <= map.count; ++i) {
            rows[i - 1].quantiles.push_back(found[i]);
        }
    }
}

bool usesClassicSurface(const Context& context) {
    const Geometry& grid = context.image("labels").geometry;
    const double finest =
        std::min({grid.spacing[0], grid.spacing[1], grid.isVolume() ? grid.spacing[2] : infinity});
    return context.choice(surface) == "classic" && grid.coarsestSpacing() < 1.01 * finest;
}

/// No shape has less surface than a sphere, though the estimate for a few voxels may.
double plausibleSurface(const Context& context, double estimate, const kernels::Extent& extent) {
    return std::max(estimate, usesClassicSurface(context)
                                  ? 0
                                  : equalSphereSurface(extent, context.image("labels").geometry));
}

/// As `addRows`, for chunked labels.
Image addRowsInTiles(const Context& context, const Device& device, const Image& labels, int layer,
                     const Image& values, std::vector<LabelRow>& rows) {
    const Geometry& grid = labels.geometry;
    const kernels::MeasureRequest request{
        grid.size,
        grid.spacing,
        (usesClassicSurface(context) ? neighbourSurfaceSteps : fittedSurfaceSteps)(grid),
        context.flag(hull) ? std::optional(axialAxisOf(grid)) : std::nullopt,
        context.choice(zeros) == "skip",
        sharesIn(context)};
    std::vector<Label> present{0};
    for (kernels::LabelMeasures& own :
         kernels::measureInParts(device, partsOf(channelOf(labels, layer), values), request)) {
        present.push_back(own.label);
        rows.push_back({own.label, layer, own.extent,
                        plausibleSurface(context, own.surface, own.extent), own.longest,
                        own.covariance, own.convexity, std::move(own.spreads),
                        std::move(own.quantiles)});
    }
    return placesAmong(channelOf(labels, layer), present);
}

/// Returns the layer's labels as numbered from 1. `values` are on the labels' grid.
Image addRows(const Context& context, const Device& device, const Image& labels, int layer,
              const Image& values, std::vector<LabelRow>& rows) {
    if (labels.isChunked()) {
        return addRowsInTiles(context, device, labels, layer, values, rows);
    }
    const Geometry& grid = labels.geometry;
    auto steps =
        std::async(std::launch::async,
                   usesClassicSurface(context) ? neighbourSurfaceSteps : fittedSurfaceSteps, grid);
    const auto [compact, present] = compacted(device.share(0, 0.2), channelOf(labels, layer));
    const kernels::LabelMap map{compact.pixels(device), grid.size,
                                static_cast<Label>(present.size() - 1)};
    const auto extents = kernels::extentsOf(device.share(0.2, 0.35), map);

    const auto surfaces = kernels::surfacesOf(device.share(0.35, 0.7), map, steps.get());
    const auto longest = kernels::longestDiametersOf(device.share(0.7, 0.7),
                                                     static_cast<const Label*>(map.labels.data),
                                                     grid.size, grid.spacing, extents);
    const auto covariances = kernels::covariancesOf(device.share(0.7, 0.7), map);
    const auto hulls = context.flag(hull)
                           ? kernels::convexitiesOf(
                                 device.share(0.7, 0.8), static_cast<const Label*>(map.labels.data),
                                 grid.size, grid.spacing, map.count, axialAxisOf(grid))
                           : std::vector<kernels::Convexity>(extents.size());
    const std::size_t first = rows.size();
    rows.reserve(first + map.count);
    for (Label i = 1; i <= map.count; ++i) {

        rows.push_back({present[i], layer, extents[i],
                        plausibleSurface(context, surfaces[i], extents[i]), longest[i],
                        covariances[i], hulls[i]});
    }
    for (const ChannelPtr& channel : values.channels) {
        addValues(context, device.share(0.8, 1), map, channel->pixels(device),
                  std::span(rows).subspan(first));
    }
    return compact;
}

/// The objects, the first layer's labels as numbered from 1, and how many objects have values in no
/// voxel and only in some.
Values tabulate(const Context& context) {
    const Image labels = labelsIn(context);
    const Geometry& grid = labels.geometry;
    Image image = context.image("image");
    const bool isItself = context.origins.at("image") == context.origins.at("labels");
    image.channels.resize(isItself ? 0 : image.channels.size() - (image.hasAlpha ? 1 : 0));
    const Image values = isItself ? image : valuesOnGrid(context.device.share(0, 0), image, grid);

    std::vector<LabelRow> rows;
    const Image compact = addRows(context, context.device, labels, 0, values, rows);
    for (int layer = 1; layer < std::ssize(labels.channels); ++layer) {
        addRows(context, context.device.share(1, 1), labels, layer, values, rows);
    }

    std::vector<Index> lacking(2);
    for (const LabelRow& row : rows) {
        if (!row.spreads.empty() && row.spreads[0].count < row.extent.voxels) {
            ++lacking[row.spreads[0].count > 0 ? 1 : 0];
        }
    }
    return {std::make_shared<const Shapes>(
                shapesOf(rows, labels, values, percentilesIn(context), context.flag(hull))),
            compact, listAsImage<double>(lacking)};
}

Values run(Context& context) {
    const Values stage = context.remember(
        fmt::format("table({},{},{},{},{:?})", context.choice(zeros), context.choice(surface),
                    context.flag(hull), context.flag(pieces), context.choice(percentiles)),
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
    return {stage[0], colouredMap(context, objects, [&] { return std::get<Image>(stage[1]); }),
            numbers};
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
            .params = {colourParam(), measure::zeros, measure::hull, measure::percentiles,
                       measure::surface, measure::pieces},
            .run = measure::run,
            .hidesLabels = true,
            .worksInTiles = true};
}

} // namespace voxcaliper
