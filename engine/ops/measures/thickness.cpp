#include "kernels/thickness/thickness.h"

#include "engine/ops/common.h"
#include "kernels/labels/measure.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace thickness {
namespace {

constexpr double aboveZero = std::numeric_limits<float>::min();

const Param invert{.key = "invert",
                   .label = "Measure the gaps",
                   .kind = ParamKind::Flag,
                   .help = "The thickness of the background, such as trabecular spacing."};

const Param limit{.key = "limit",
                  .label = "Mark thinner than",
                  .dimension = Dimension::Length,
                  .help = "Shows everything below this thickness in red.",
                  .suggest = [](const Context&) { return Suggestion(); },
                  .limits = {0, kernels::finiteValues.high}};

Chart histogramOf(const Device& device, const Image& map, double largest, Index zeros) {
    constexpr int mostBars = 64;
    constexpr Index binsEach = kernels::maxBins / mostBars;
    Chart chart = barsOver({0, largest}, 15);
    const double start = chart.start - 1e-4 * chart.step; // As `barOf` has it.
    const kernels::Histogram fine =
        kernels::histogram(device, map.pixels(device), {start, start + mostBars * chart.step});
    for (Index bin = 0; bin < std::ssize(chart.heights) * binsEach; ++bin) {
        chart.heights[bin / binsEach] += static_cast<double>(fine.counts.at(bin));
    }
    chart.heights.at(chart.barOf(0)) -= static_cast<double>(zeros);
    chart.label = "Thickness";
    chart.unit = map.valueUnit;
    return chart;
}

Values measure(const Context& context, Index voxels) {
    const Device& device = context.device;
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    ImageDraft<float> draft(device, grid);
    kernels::localThickness(device.share(0, 0.9), maskData(device, mask), grid.size, grid.spacing,
                            context.flag(invert), draft.data());
    const Image map = std::move(draft).finish(Content::Measure, grid.unit);
    const Device rest = device.share(0.9, 0.9);
    const Image measured = maskWithin(rest, map, {aboveZero, infinity});
    const kernels::Spread spread =
        kernels::spreadsOf(rest, {measured.pixels(device), grid.size, 1}, map.pixels(device)).at(1);
    const Index all = voxelCount(grid.size);
    return {map,
            Numbers{{"mean", "Mean", spread.mean, grid.unit},
                    {"sd", "SD", voxels > 1 ? spread.deviation : 0, grid.unit},
                    {"max", "Maximum", spread.maximum, grid.unit},
                    {"volume_fraction", grid.isVolume() ? "Vol. fraction" : "Area fraction",
                     static_cast<double>(voxels) / static_cast<double>(all), ""}},
            histogramOf(rest, map, spread.maximum, all - voxels)};
}

Values run(Context& context) {
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    const Index inMask = voxelsIn(context.device, mask);
    if (inMask == 0 || inMask == voxelCount(grid.size)) {
        throw Error(fmt::format("The mask {}, so there is no thickness to measure.",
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
            "The structure is only a few voxels thick, and its thickness is measured between the "
            "centres of the background voxels on either side.");
    }
    const double largest = numbers[2].value;
    context.params.at(limit.key).suggestion =
        lengthInVoxels(grid, 0, largest / grid.finestSpacing());
    chart.limit = context.number(limit);

    const Device rest = context.device.share(0.9, 1);
    const Image thin = maskWithin(rest, map, {aboveZero, exclusive(context.number(limit))});
    numbers.push_back({"thin_fraction", "Thinner share",
                       static_cast<double>(voxelsIn(rest, thin)) / static_cast<double>(voxels),
                       ""});
    return {map, withSegments(thin, {{"Too thin", {1, 0.1, 0.15}}}), numbers, chart};
}

} // namespace
} // namespace thickness

Operation thicknessOperation() {
    return {.id = "thickness",
            .label = "Thickness",
            .help = "At each voxel, the diameter of the largest sphere in the mask that holds it.",
            .inputs = {{"mask", "Mask", Kind::Mask}},
            .outputs = {{"map", "Thickness", Kind::Scalar},
                        {.key = "thin", .label = "Too thin", .kind = Kind::Labels, .isAside = true},
                        {"numbers", "Numbers", Kind::NumberList},
                        {"histogram", "Histogram", Kind::Chart}},
            .params = {thickness::invert, thickness::limit},
            .run = thickness::run};
}

} // namespace voxcaliper
