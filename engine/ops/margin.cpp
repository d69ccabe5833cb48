#include "engine/grids.h"
#include "engine/ops/mask_pair.h"
#include "kernels/distance/distance.h"
#include "kernels/labels/measure.h"
#include "kernels/surfaces/surfaces.h"

namespace voxcaliper {

namespace margin {
namespace {

/// Five millimetres, where that suits the voxels.
Suggestion usualMargin(const Context& context) {
    const Geometry& grid = context.image("target").geometry;
    const double voxels = 5 / millimetresPer(grid.unit).value_or(infinity) / grid.finestSpacing();
    const double first = voxels >= 1 && voxels <= 50 ? voxels : 5;
    return lengthInVoxels(grid, first, 4 * first);
}

const Param required{.key = "required",
                     .label = "Required margin",
                     .dimension = Dimension::Length,
                     .help = "How far the zone should reach beyond the target, all round.",
                     .suggest = usualMargin,
                     .limits = {0, kernels::finiteValues.high}};

/// What does not depend on the required margin.
enum Stage { Map, FromTarget, Sorted, Histogram, Worst, Room };

Mark worstPair(const Context& context, const MaskPair& pair, const float* margins, float lowest) {
    const Device device = context.device.share(0.5, 0.5);
    const Geometry& grid = pair.masks[0].geometry;
    const Voxel worst =
        kernels::firstWith(device, margins, maskData(device, pair.surfaces[0]), grid.size, lowest)
            .value_or(Voxel());
    const Voxel nearest =
        kernels::firstWithin(device, maskData(device, pair.surfaces[1]), grid.size, grid.spacing,
                             worst, inclusive(std::abs(lowest)))
            .value_or(worst);
    return {"worst", carriedOver(asPoint(worst), grid, context.mainGrid),
            carriedOver(asPoint(nearest), grid, context.mainGrid), lowest, grid.unit};
}

/// How far from the target the nearest voxel beyond the image lies.
double roomAround(const Device& device, const Image& target) {
    const Geometry& grid = target.geometry;
    const kernels::Extent box =
        kernels::extentsOf(device, {target.pixels(device), grid.size, 1}).at(1);
    double room = infinity;
    for (int axis = 0; axis < 3; ++axis) {
        const Index voxels = std::min(box.low[axis] + 1, grid.size[axis] - box.high[axis]);
        if (grid.size[axis] > 1) {
            room = std::min(room, static_cast<double>(voxels) * grid.spacing[axis]);
        }
    }
    return room;
}

Values measure(const Context& context, const MaskPair& pair) {
    const Device& device = context.device;
    const Geometry& grid = pair.masks[0].geometry;
    const Index count = voxelCount(grid.size);
    ImageDraft<float> margins(device, grid);
    kernels::distanceTransform(device.share(0, 0.4), maskData(device, pair.surfaces[1]), grid.size,
                               grid.spacing, {.invert = true}, {margins.data()});
    const Device between = device.share(0.5, 0.5);
    kernels::signMargins(between, maskData(device, pair.masks[0]), maskData(device, pair.masks[1]),
                         count, margins.data());
    const std::vector<float> sorted =
        kernels::sortedValues(between, margins.data(), maskData(device, pair.surfaces[0]), count);
    const Mark worst = worstPair(context, pair, margins.data(), sorted.front());

    Chart chart = barsOver({sorted.front(), sorted.back()}, 15);
    chart.label = "Margin";
    chart.unit = grid.unit;
    for (auto first = sorted.begin(); first != sorted.end();) {
        const Index bar = chart.barOf(*first);
        const auto end = std::partition_point(
            first, sorted.end(), [&](float value) { return chart.barOf(value) == bar; });
        chart.heights.at(bar) = static_cast<double>(end - first);
        first = end;
    }
    return {onGrid(between, std::move(margins).finish(Content::Margin, grid.unit),
                   context.image("target").geometry),
            distanceIn(device.share(0.5, 0.9), pair.masks[0], true),
            listAsImage<float>(sorted),
            chart,
            Marks{worst},
            listAsImage<double>(std::vector{roomAround(between, pair.masks[0])})};
}

Image shellOf(const Device& device, const Image& fromTarget, const Image& zone, double reach) {
    ImageDraft<std::uint8_t> shell(device, zone.geometry);
    kernels::markShell(device, floatData(device, fromTarget), maskData(device, zone),
                       voxelCount(zone.geometry.size), static_cast<float>(inclusive(reach)),
                       shell.data());
    Image image = withSegments(std::move(shell).finish(Content::Labels),
                               {{"Covered", {0.25, 0.8, 0.45}}, {"Not covered", {1, 0.1, 0.55}}});
    image.emphasis = Emphasis::SlicesOnly;
    return image;
}

Numbers summaryOf(std::span<const float> sorted, double wanted, const std::string& unit) {
    const auto shareBelow = [&](double value) {
        return static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin()) /
               static_cast<double>(sorted.size());
    };
    const double wanting = shareBelow(exclusive(wanted));
    return {{"min", "Minimum", sorted.front(), unit},
            {"q1", "Lower quartile", percentileOf(sorted, 0.25), unit},
            {"median", "Median", percentileOf(sorted, 0.5), unit},
            {"q3", "Upper quartile", percentileOf(sorted, 0.75), unit},
            {"max", "Maximum", sorted.back(), unit},
            {"covered", "Covered share", 1 - wanting, ""},
            {"short", "Short share", wanting - shareBelow(0), ""},
            {"outside", "Outside share", shareBelow(0), ""}};
}

Values run(Context& context) {
    const MaskPair pair = pairOf(context, {"target", "zone"}, {"target", "zone"});
    const Values stage = context.remember("margins", [&] { return measure(context, pair); });
    const Device device = context.device.share(0.9, 1);
    const Geometry& grid = pair.masks[0].geometry;
    const double wanted = context.number(required);
    const std::span sorted = listIn<float>(stage[Sorted]);
    if (sorted.front() == 0 && sorted.back() == 0 &&
        pair.voxelsInBoth == voxelsIn(device.share(0, 0), pair.masks[1])) {
        context.notices.emplace_back(
            "The zone is the target itself; give it a file, label or level of its own.");
    }
    if (inclusive(wanted) >= listIn<double>(stage[Room]).front()) {
        context.notices.emplace_back("The required margin reaches beyond the image, where no "
                                     "uncovered volume is counted.");
    }

    const Image shell = shellOf(device, std::get<Image>(stage[FromTarget]), pair.masks[1], wanted);
    const Index uncovered =
        kernels::statistics(device, shell.pixels(device), {kernels::Uncovered, kernels::Uncovered})
            .count;
    Numbers numbers = summaryOf(sorted, wanted, grid.unit);
    numbers.push_back({"uncovered_volume", "Uncovered",
                       static_cast<double>(uncovered) * grid.voxelVolume(), grid.volumeUnit()});
    std::ranges::copy(voxelSizeOf(grid), std::back_inserter(numbers));

    // The required margin is the middle of the colours.
    auto map = std::get<Image>(stage[Map]);
    const double reach = std::max({wanted, wanted - sorted.front(), 2 * grid.finestSpacing()});
    map.window = {wanted - reach, wanted + reach};
    auto chart = std::get<Chart>(stage[Histogram]);
    chart.limit = wanted;
    Image zone = withSegments(pair.masks[1], {{"Zone", {1, 0.85, 0.3}}});
    zone.emphasis = Emphasis::Outline;
    return {map, shell, zone, numbers, chart, stage[Worst]};
}

} // namespace
} // namespace margin

Operation marginOperation() {
    return {.id = "margin",
            .label = "Margin",
            .help = "How far a zone reaches beyond each part of a target's surface.",
            .inputs = {{"target", "Target", Kind::Mask}, {"zone", "Zone", Kind::Mask}},
            .outputs = {{"map", "Margin", Kind::Scalar},
                        {"shell", "Required shell", Kind::Labels},
                        {"outline", "Zone outline", Kind::Labels},
                        {"numbers", "Numbers", Kind::NumberList},
                        {"histogram", "Histogram", Kind::Chart},
                        {"worst", "Worst point", Kind::MarkList}},
            .params = {margin::required},
            .run = margin::run};
}

} // namespace voxcaliper
