#include "engine/ops/measures/thickness.h"

#include "engine/ops/labels/label_maps.h"
#include "kernels/runtime/error.h"
#include "kernels/stereology/stereology.h"
#include "kernels/thickness/thickness.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace thickness {
namespace {

constexpr double aboveZero = std::numeric_limits<float>::min();

const Param invert{
    .key = "invert",
    .label = "Measure the gaps",
    .kind = ParamKind::Flag,
    .help = "Tick this to measure the background instead, as for trabecular separation (Tb.Sp)."};

const Param limit{.key = "limit",
                  .label = "Mark thinner than",
                  .dimension = Dimension::Length,
                  .help = "Raise it to show the thinnest parts in red.",
                  .suggest = [](const Context&) { return Suggestion(); },
                  .limits = {0, kernels::finiteValues.high}};

Chart histogramOf(const Device& device, const Image& map, double largest, Index zeros) {
    constexpr int mostBars = 64;
    constexpr Index binsEach = kernels::maxBins / mostBars;
    Chart chart = barsOver({0, largest}, 15);
    const double start = chart.start - 1e-4 * chart.step; // As `barOf` has it.
    const kernels::Histogram fine =
        map.channels.front()->histogramWithin(device, {start, start + mostBars * chart.step});
    for (Index bin = 0; bin < std::ssize(chart.heights) * binsEach; ++bin) {
        chart.heights[bin / binsEach] += static_cast<double>(fine.counts.at(bin));
    }
    chart.heights.at(chart.barOf(0)) -= static_cast<double>(zeros);
    chart.label = map.channelNames.front();
    chart.unit = map.valueUnit;
    return chart;
}

const char* fractionLabel(const Context& context) {
    if (context.flag(invert)) {
        return "Gap fraction";
    }
    return context.image("mask").geometry.isVolume() ? "Volume fraction (BV/TV)" : "Area fraction";
}

/// `whole` is the size of the image that the mask is a part of.
Image mapOfPart(const Device& device, const Image& mask, bool ofGaps, const Size3& whole) {
    const Geometry& grid = mask.geometry;
    ImageDraft<float> draft(device, grid);
    kernels::localThickness(device, maskData(device, mask), grid.size, grid.spacing, ofGaps,
                            draft.data(), whole);
    Image map = std::move(draft).finish(Content::Measure, grid.unit);
    map.channelNames = {ofGaps ? "Gap width" : "Thickness"};
    return map;
}

Values measure(const Context& context, Index voxels) {
    const Device& device = context.device;
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    const Image map = thicknessMapOf(device.share(0, 0.9), mask, context.flag(invert));
    const Device rest = device.share(0.9, 0.9);
    const auto [spread, nearBorder] =
        thicknessIn(rest, map, maskWithin(rest, map, {aboveZero, infinity}));
    const Index all = voxelCount(grid.size);
    return {map,
            Numbers{{"mean", context.flag(invert) ? "Mean gap (Tb.Sp)" : "Mean thickness (Tb.Th)",
                     spread.mean, grid.unit, NamedNumber::Answer},
                    {"sd", "SD", voxels > 1 ? spread.deviation : 0, grid.unit},
                    {"max", "Maximum", spread.maximum, grid.unit},
                    fraction("volume_fraction", fractionLabel(context),
                             static_cast<double>(voxels) / static_cast<double>(all))},
            histogramOf(rest, map, spread.maximum, all - voxels),
            Numbers{fraction("border_fraction", "Affected by the border", nearBorder)}};
}

Values run(Context& context) {
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    const Index inMask = voxelsIn(context.device, mask);
    if (inMask == 0 || inMask == voxelCount(grid.size)) {
        throw Error(fmt::format("The mask {}, so there is no thickness to measure. Check the "
                                "threshold, or the label, that makes it.",
                                inMask == 0 ? "is empty" : "has no background"));
    }
    const Index voxels = context.flag(invert) ? voxelCount(grid.size) - inMask : inMask;
    const Values measured = context.remember(fmt::format("map({})", context.flag(invert)),
                                             [&] { return measure(context, voxels); });
    const auto& map = std::get<Image>(measured[0]);
    auto numbers = std::get<Numbers>(measured[1]);
    auto chart = std::get<Chart>(measured[2]);
    constexpr double fewVoxels = 6;
    if (numbers[0].value < fewVoxels * grid.coarsestSpacing()) {
        context.notices.emplace_back(
            "The structure is only a few voxels thick, so its thickness may read up to a voxel too "
            "high. Scan at a finer resolution if that matters.");
    }
    const double largest = numbers[2].value;
    context.params.at(limit.key).suggestion =
        lengthInVoxels(grid, 0, largest / grid.finestSpacing());
    chart.limit = context.number(limit);

    const Device rest = context.device.share(0.9, 1);
    const Image thin = maskWithin(rest, map, {aboveZero, exclusive(context.number(limit))});
    numbers.push_back(
        fraction("thin_fraction", "Thinner than the limit",
                 static_cast<double>(voxelsIn(rest, thin)) / static_cast<double>(voxels)));
    const bool hasLimit = context.number(limit) > 0;
    numbers.back().rank = hasLimit ? NamedNumber::Usual : NamedNumber::Detail;
    numbers.push_back(std::get<Numbers>(measured[3]).front());
    return {map, withSegments(thin, {{hasLimit ? "Too thin" : "", {1, 0.1, 0.15}}}), numbers,
            chart};
}

} // namespace
} // namespace thickness

Image thicknessMapOf(const Device& device, const Image& mask, bool ofGaps) {
    const Geometry& grid = mask.geometry;
    const auto measure = [&](const Device& own, const Image& part) {
        return thickness::mapOfPart(own, part, ofGaps, grid.size);
    };
    if (!mask.isChunked()) {
        return measure(device, mask);
    }
    // A voxel's sphere has its centre within the largest radius, and that centre's own radius is
    // found within as much again. A sphere that a tile's edge lets grow would hold a larger one.
    const double largest = distanceIn(device.share(0, 0.2), mask, ofGaps)
                               .channels.front()
                               ->statistics(device.share(0.2, 0.25))
                               .maximum;
    return filteredInTiles(device.share(0.25, 1), mask,
                           2 * (std::max(largest, 0.0) + length(grid.spacing)), 24, measure);
}

ThicknessSummary thicknessIn(const Device& device, const Image& map, const Image& mask) {
    const kernels::Spread spread = spreadsOf(device, {mask, 1}, map, true).at(1);
    const auto mark = [size = map.geometry.size](const Device& own, const Image& part,
                                                 const VoxelBox& box) {
        ImageDraft<std::uint8_t> marks(own, part.geometry);
        kernels::markNearBorder(own, floatData(own, part), box, size, part.geometry.spacing,
                                marks.data());
        return std::move(marks).finish(Content::Mask);
    };
    const Image near =
        combined(device,
                 map.isChunked() ? mappedByPlace(map, std::bind_front(mark, Device()))
                                 : mark(device, map, {{}, map.geometry.size}),
                 mask, kernels::Combination::Intersection);
    return {spread,
            static_cast<double>(voxelsIn(device, near)) / static_cast<double>(spread.count)};
}

Operation thicknessOperation() {
    return {.id = "thickness",
            .label = "Thickness",
            .help = "Maps the local thickness: at each voxel, the diameter of the largest sphere "
                    "that fits in the mask and holds that voxel.",
            .inputs = {{"mask", "Mask", Kind::Mask}},
            .outputs = {{"map", "Thickness", Kind::Scalar},
                        {.key = "thin", .label = "Too thin", .kind = Kind::Labels, .isAside = true},
                        {"numbers", "Numbers", Kind::NumberList},
                        {"histogram", "Histogram", Kind::Chart}},
            .params = {thickness::invert, thickness::limit},
            .run = thickness::run,
            .reach = Reach::unbounded(),
            .worksInTiles = true};
}

} // namespace voxcaliper
