#include "engine/data/grids.h"

#include "engine/data/text.h"
#include "engine/ops/measures/capsule.h"
#include "engine/ops/measures/mask_pair.h"
#include "engine/ops/measures/surface_gap.h"
#include "kernels/distance/distance.h"
#include "kernels/labels/measure.h"
#include "kernels/runtime/error.h"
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
                     .help =
                         "Set how far the zone must reach beyond the target, in every direction.",
                     .suggest = usualMargin,
                     .limits = {0, kernels::finiteValues.high}};

const Param border{
    .key = "border",
    .label = "At the border",
    .kind = ParamKind::Choice,
    .help = "If the zone runs into the border of the image, say whether it really ends there.",
    .initial = "unknown",
    .choices = {"unknown", "end", "continue"},
    .choiceLabels = {"not chosen", "the masks end", "the masks continue"},
    .isOfOneImage = true,
    .formerDefaults = {{2, "continue"}}};

const Param inside{.key = "target-in-zone",
                   .label = "Target is in zone",
                   .kind = ParamKind::Choice,
                   .help = "If both are in one label image, the target hides the zone beneath it. "
                           "Choose yes to count the target as part of the zone.",
                   .initial = "unknown",
                   .choices = {"unknown", "yes", "no"},
                   .choiceLabels = {"not chosen", "yes", "no"},
                   .isAdvanced = true,
                   .isOfOneImage = true};

const Param capsule{.key = "capsule",
                    .label = "Capsule depth",
                    .dimension = Dimension::Length,
                    .help = "With an organ, no margin is asked for this near its surface.",
                    .suggest = usualMargin,
                    .limits = {0, kernels::finiteValues.high},
                    .isAdvanced = true};

/// With so many voxels of background all around, or so many less.
Image withBorder(const Device& device, const Image& mask, Index voxels) {
    const Size3& size = mask.geometry.size;
    const Index depth = mask.geometry.isVolume() ? voxels : 0;
    return onGrid(device, mask,
                  partOf(mask.geometry, {-voxels, -voxels, -depth},
                         {size[0] - 1 + voxels, size[1] - 1 + voxels, size[2] - 1 + depth}));
}

/// The pair with the target added to the zone, where the two share no voxel only because they
/// come from one label map. That shows in how much of the target's surface lies against the zone.
MaskPair withTargetInZone(const Context& context, const MaskPair& pair) {
    constexpr double enclosed = 0.75;
    constexpr double touching = 0.2;
    const Device device = context.device.share(0, 0);
    const auto surface = static_cast<double>(voxelsIn(device, pair.surfaces[0]));
    if (pair.voxelsInBoth > 0 || surface == 0 || context.choice(inside) == "no") {
        return pair;
    }
    using enum kernels::Combination;
    MaskPair joined =
        pairOf(device, pair.masks[0], combined(device, pair.masks[0], pair.masks[1], Union));
    const Index exposed =
        voxelsIn(device, combined(device, joined.surfaces[0], joined.surfaces[1], Intersection));
    const double against = 1 - static_cast<double>(exposed) / surface;
    if (against >= enclosed || context.choice(inside) == "yes") {
        return joined;
    }
    if (against >= touching) {
        throw Error(fmt::format("The zone lies against {:.0f} % of the target but holds none of "
                                "it, as in one label image. Under Advanced, set Target is in zone "
                                "to yes or no (--target-in-zone yes or no).",
                                100 * against));
    }
    return pair;
}

struct NamedPair {
    MaskPair pair;
    std::string stage;
    /// The zone on its own voxels, where it was not changed.
    Image zone;
};

NamedPair pairIn(Context& context) {
    const Device device = context.device.share(0, 0);
    const std::array given{context.image("target"), context.image("zone")};
    const std::array<std::string, 2> names{"target", "zone"};
    const auto requireVoxels = [&](const std::array<Image, 2>& masks, std::string_view flaw) {
        for (int i = 0; i < 2; ++i) {
            if (voxelsIn(device, masks.at(i)) == 0) {
                throw Error(fmt::format("The {} {}.", names.at(i), flaw));
            }
        }
    };
    requireVoxels(given,
                  "is empty, so there is nothing to measure. Choose another label or level for it");
    // In steps, so that a drag seldom changes the grid.
    const double reach = shareVoxels(given[0].geometry, given[1].geometry)
                             ? 0
                             : std::exp2(std::ceil(std::log2(context.number(required))));
    const bool ends = context.choice(border) == "end";
    std::string stage = fmt::format("pair({},{})", reach, ends);
    const MaskPair asGiven = rememberPair(context, stage, [&] {
        const MaskPair own = pairOf(device, given[0], given[1], reach);
        requireVoxels(own.masks, own.masks[0].geometry.isVolume()
                                     ? "falls between the voxels of the other"
                                     : "has no voxel in the one slice");
        return ends ? pairOf(device, withBorder(device, own.masks[0], 1),
                             withBorder(device, own.masks[1], 1))
                    : own;
    });
    stage += context.choice(inside);
    const MaskPair pair =
        rememberPair(context, stage, [&] { return withTargetInZone(context, asGiven); });
    requireVoxels(pair.surfaces, "fills the image, so it has no surface");
    addNotices(context.notices, noticesOfPair(pair, given, names));
    if (pair.voxelsInBoth != asGiven.voxelsInBoth) {
        context.notices.emplace_back(
            "The zone lies around the target and shares no voxel with it, as in one label image, "
            "so the target counts as part of the zone.");
    }
    return {pair, stage, pair.voxelsInBoth == asGiven.voxelsInBoth ? given[1] : pair.masks[1]};
}

/// What does not depend on the required margin.
enum Stage { Map, FromTarget, Sorted, Histogram, Worst, Room, SurfaceGap };

ShapesPtr worstPair(const Context& context, const MaskPair& pair, const float* margins,
                    float lowest) {
    const Device device = context.device.share(0.5, 0.5);
    const Geometry& grid = pair.masks[0].geometry;
    const Voxel worst =
        kernels::firstWith(device, margins, maskData(device, pair.surfaces[0]), grid.size, lowest)
            .value_or(Voxel());
    const Voxel nearest =
        kernels::firstWithin(device, maskData(device, pair.surfaces[1]), grid.size, grid.spacing,
                             worst, inclusive(std::abs(lowest)))
            .value_or(worst);
    Shapes line = distanceLines(grid, {{asPoint(worst), asPoint(nearest)}}, "Margin", {lowest});
    line.isHighlight = true;
    return std::make_shared<const Shapes>(std::move(line));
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

/// Takes from the target's surface what lies near the organ's capsule, and returns the rest of the
/// organ.
Image leaveOutCapsule(const Context& context, MaskPair& pair) {
    const Device device = context.device.share(0, 0);
    Image core =
        coreOf(device, context.image("organ"), context.number(capsule), pair.masks[0].geometry);
    pair.surfaces[0] = combined(device, pair.surfaces[0], core, kernels::Combination::Intersection);
    if (voxelsIn(device, pair.surfaces[0]) == 0) {
        throw Error("All of the target's surface lies outside the organ or near its capsule. Check "
                    "the organ's mask, or choose none.");
    }
    return core;
}

double surfaceGapOf(const Context& context, const Image& zone, const Image& map,
                    const std::optional<Image>& core, double lowest) {
    const Device device = context.device.share(0.9, 0.9);
    // Surfaces lie within a voxel of their voxels' centres.
    const double slack = map.geometry.coarsestSpacing() +
                         zone.geometry.coarsestSpacing() * unitRatio(zone.geometry, map.geometry);
    Image near = maskWithin(device, map, {-infinity, lowest + slack});
    if (core) {
        near = combined(device, near, onGrid(device, *core, map.geometry),
                        kernels::Combination::Intersection);
    }
    return leastSurfaceGap(device, context.image("target"), near, zone, std::abs(lowest) + slack,
                           context.choice(border) == "end");
}

Values measure(const Context& context, const NamedPair& named) {
    const Device& device = context.device;
    MaskPair pair = named.pair;
    const std::optional<Image> core =
        context.isFed("organ") ? std::optional(leaveOutCapsule(context, pair)) : std::nullopt;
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
    const ShapesPtr worst = worstPair(context, pair, margins.data(), sorted.front());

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
    const Image map = onGrid(between, std::move(margins).finish(Content::Clearance, grid.unit),
                             context.image("target").geometry);
    Image fromTarget = distanceIn(device.share(0.5, 0.9), pair.masks[0], true);
    if (core) {
        fromTarget = keptWithin(
            fromTarget, combined(between, *core, pair.masks[0], kernels::Combination::Union));
    }
    const bool hasSurfaces = map.geometry.isVolume() && named.zone.geometry.isVolume();
    return {map,
            fromTarget,
            listAsImage<float>(sorted),
            chart,
            worst,
            listAsImage<double>(std::vector{roomAround(between, pair.masks[0])}),
            listAsImage<double>(std::vector{
                hasSurfaces ? surfaceGapOf(context, named.zone, map, core, sorted.front()) : NAN})};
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
    // A margin that falls just short must not read as the required one.
    NamedNumber least{"min", "Minimum margin", sorted.front(), unit, NamedNumber::Answer};
    while (least.value < exclusive(wanted) && withDigits(least.value, least.digits) >= wanted) {
        ++least.digits;
    }
    return {least,
            {"q1", "Lower quartile", percentileOf(sorted, 0.25), unit, NamedNumber::Detail},
            {"median", "Median", percentileOf(sorted, 0.5), unit},
            {"q3", "Upper quartile", percentileOf(sorted, 0.75), unit, NamedNumber::Detail},
            {"max", "Maximum", sorted.back(), unit, NamedNumber::Detail},
            fraction("covered", "With margin", 1 - wanting),
            fraction("short", "With too little", wanting - shareBelow(0)),
            fraction("outside", "Outside the zone", shareBelow(0))};
}

void addSurfaceGap(Context& context, double gap, double lowest, Numbers& numbers) {
    if (!context.image("target").geometry.isVolume()) {
        return;
    }
    const Geometry& own = context.image("target").geometry;
    const Geometry& zone = context.image("zone").geometry;
    const double voxel =
        std::max(own.coarsestSpacing(), zone.coarsestSpacing() * unitRatio(zone, own));
    const auto least = std::ranges::find(numbers, "min", &NamedNumber::key);
    NamedNumber smooth{"surface_min", "Smooth surfaces", gap, own.unit, NamedNumber::Answer};
    smooth.words =
        std::isnan(gap) ? "" : fmt::format("{:.3g} \u00b1 {:.3g} {}", gap, voxel, own.unit);
    numbers.insert(least + 1, {smooth,
                               {"surface_uncertainty", "Uncertainty (voxel size)", voxel, own.unit,
                                NamedNumber::Detail}});
    if (const double wanted = context.number(required);
        lowest < exclusive(wanted) && gap >= wanted) {
        numbers.front().words = "Too close to call";
        context.notices.push_back(fmt::format(
            "Between voxel centres the margin is too small, but between the smooth surfaces it is "
            "{:.3g} \u00b1 {:.2g} {}. The voxels are too coarse to decide.",
            gap, voxel, own.unit));
    }
}

Values run(Context& context) {
    const NamedPair named = pairIn(context);
    const MaskPair& pair = named.pair;
    const Values stage =
        context.remember(fmt::format("margins of {},{}", named.stage, context.number(capsule)),
                         [&] { return measure(context, named); });
    const Device device = context.device.share(0.9, 1);
    const Geometry& grid = pair.masks[0].geometry;
    const double wanted = context.number(required);
    const std::span sorted = listIn<float>(stage[Sorted]);
    if (sorted.front() == 0 && sorted.back() == 0 &&
        pair.voxelsInBoth == voxelsIn(device.share(0, 0), pair.masks[1])) {
        context.notices.emplace_back(
            "The zone is the target itself. Give it a file, label or level of its own.");
    }
    if (sorted.back() < 0 && pair.voxelsInBoth == voxelsIn(device.share(0, 0), pair.masks[1])) {
        context.notices.emplace_back("The whole zone lies inside the target. If the two are "
                                     "swapped, exchange their files or labels.");
    }
    const double room = listIn<double>(stage[Room]).front();
    if (pair.isCut[1] && room <= inclusive(sorted.front()) && context.choice(border) == "unknown") {
        throw Error(
            "The image ends nearer to the target than the zone does, so the minimum margin is not "
            "known. In the Margin step, use the list \"At the border\" to say whether the masks "
            "really end there, or continue outside the scan (--border end or continue).");
    }
    if (const Index missed = voxelsIn(device.share(0, 0), pair.masks[0]) - pair.voxelsInBoth;
        missed > 0 && sorted.front() >= 0) {
        context.notices.push_back(
            fmt::format("The zone has a hole within the target, of {:.4g} {}. The hole counts as "
                        "uncovered, but margins are measured only at the surface of the target.",
                        static_cast<double>(missed) * grid.voxelVolume(), grid.volumeUnit()));
    }
    const bool ends = context.choice(border) == "end";
    const bool reachesOut = inclusive(wanted) >= room - (ends ? grid.finestSpacing() : 0);
    if (reachesOut) {
        context.notices.emplace_back("The required margin reaches beyond the image, where no "
                                     "uncovered volume is counted.");
    }

    const Image shell = shellOf(device, std::get<Image>(stage[FromTarget]), pair.masks[1], wanted);
    const Image counted = ends ? withBorder(device, shell, -1) : shell;
    const Index uncovered = kernels::statistics(device, counted.pixels(device),
                                                {kernels::Uncovered, kernels::Uncovered})
                                .count;
    Numbers numbers = summaryOf(sorted, wanted, grid.unit);
    numbers.push_back({"uncovered_volume", grid.isVolume() ? "Uncovered volume" : "Uncovered area",
                       static_cast<double>(uncovered) * grid.voxelVolume(), grid.volumeUnit()});
    const bool clears = sorted.front() >= exclusive(wanted) && uncovered == 0;
    const char* yes = reachesOut && !ends ? "Reached in the scanned part" : "Reached";
    numbers.insert(numbers.begin(), {.key = "clears",
                                     .label = fmt::format("Margin of {:.4g} {}", wanted, grid.unit),
                                     .value = clears ? 1.0 : 0.0,
                                     .rank = NamedNumber::Answer,
                                     .words = clears ? yes : "Not reached"});
    addSurfaceGap(context, listIn<double>(stage[SurfaceGap]).front(), sorted.front(), numbers);
    numbers.push_back({"required", "Required", wanted, grid.unit, NamedNumber::Detail});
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
            .help = "Measures how far a zone reaches beyond each part of a target's surface.",
            .inputs = {{"target", "Target", Kind::Mask},
                       {"zone", "Zone", Kind::Mask},
                       {.key = "organ",
                        .label = "Organ",
                        .kind = Kind::Labels,
                        .isOptional = true,
                        .isNamed = true}},
            .outputs =
                {{"map", "Margin", Kind::Scalar},
                 {.key = "shell", .label = "Required shell", .kind = Kind::Labels, .isAside = true},
                 {.key = "outline", .label = "Zone outline", .kind = Kind::Labels, .isAside = true},
                 {"numbers", "Numbers", Kind::NumberList},
                 {"histogram", "Histogram", Kind::Chart},
                 {.key = "worst", .label = "Worst point", .kind = Kind::Shapes, .isAside = true}},
            .params = {margin::required, margin::border, margin::inside, margin::capsule},
            .tools = {{.id = "worst",
                       .gesture = "reveal",
                       .label = "Worst point",
                       .help = "Moves the views to the smallest margin.",
                       .shortcut = "W"},
                      landmarkTool()},
            .run = margin::run};
}

} // namespace voxcaliper
