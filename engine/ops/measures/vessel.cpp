#include "engine/data/grids.h"
#include "engine/data/labels.h"
#include "engine/graph/prompt.h"
#include "engine/objects/tube.h"
#include "engine/ops/common.h"

#include <numeric>

namespace voxcaliper {

namespace vessel {
namespace {

constexpr const char* howTo =
    "Click in the vessel where it should start, scroll on, and click where it should end.";

/// The smallest segment that holds both voxels.
std::optional<Region> segmentAt(const Image& labels, const std::array<Voxel, 2>& ends,
                                const Device& cpu) {
    std::optional<Region> found;
    for (const Region& region : regionsOf(labels, cpu)) {
        const auto holds = [&](const Voxel& voxel) {
            return labels.channels[region.segment.layer]->valueAt(linearIndex(
                       labels.geometry.size, voxel)) == static_cast<double>(region.segment.label);
        };
        if (std::ranges::all_of(ends, holds) && (!found || region.voxels < found->voxels)) {
            found = region;
        }
    }
    return found;
}

/// It is measured within the segment's box, with a voxel of background wherever the image has one.
Tube follow(const Image& labels, const Region& region, std::array<Voxel, 2> ends,
            const Device& cpu) {
    const Geometry& grid = labels.geometry;
    Voxel low{};
    Voxel high{};
    for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::max(region.low[axis] - 1, Index{0});
        high[axis] = std::min(region.high[axis] + 1, grid.size[axis] - 1);
        ends[0][axis] -= low[axis];
        ends[1][axis] -= low[axis];
    }
    const Geometry part = partOf(grid, low, high);
    std::vector<std::uint8_t> mask(voxelCount(part.size));
    visitPixels(labels.channels[region.segment.layer]->pixels(Device()), [&](const auto* values) {
        for (Index i = 0; i < std::ssize(mask); ++i) {
            const auto [x, y, z] = voxelAt(part.size, i);
            const double value =
                1.0 * values[linearIndex(grid.size, {x + low[0], y + low[1], z + low[2]})];
            mask[i] = value == static_cast<double>(region.segment.label) ? 1 : 0;
        }
    });
    std::optional<Tube> tube = tubeBetween(mask, part, ends[0], ends[1], cpu);
    if (!tube) {
        throw Error(
            "The segment does not run from the one place to the other: it has a gap between "
            "them, or they lie side by side. Click two places along one piece of it.");
    }
    for (Vec3& centre : tube->centres) {
        centre = centre + asPoint(low);
    }
    return *tube;
}

Values run(Context& context) {
    const Image& labels = context.image("labels");
    const Geometry& grid = labels.geometry;
    const HandWork& hand = context.handWork("ends");

    if (hand.edits.empty() || hand.edits.back().points.size() != 2) {
        throw Prompt(std::string("Choose Follow vessel, under Results. ") + howTo);
    }
    std::array<Voxel, 2> ends{};
    bool isInside = true;
    for (std::size_t i = 0; i < 2; ++i) {
        const auto voxel = grid.voxelAt(
            grid.positionOf(carriedOver(hand.edits.back().points[i], hand.grid, grid)));
        ends.at(i) = voxel.value_or(Voxel());
        isInside = isInside && voxel;
    }
    const Device cpu = context.device.cpu();
    const std::optional<Region> region =
        isInside ? segmentAt(labels, ends, cpu.share(0, 0)) : std::nullopt;
    if (!region) {
        throw Prompt(std::string("Both clicks must lie in the same segment. ") + howTo);
    }
    const Tube tube = follow(labels, *region, ends, cpu);
    std::vector<double> known;
    std::ranges::copy_if(tube.diameters, std::back_inserter(known),
                         [](double own) { return own > 0; });
    if (known.size() < tube.diameters.size()) {
        context.notices.emplace_back(
            "Where the image's border cuts the vessel, it has no diameter.");
    }
    if (known.empty()) {
        throw Error("The image's border cuts the vessel all the way, so it has no diameter.");
    }
    const auto [least, most] = std::ranges::minmax(known);
    const Index narrowest = std::ranges::find(tube.diameters, least) - tube.diameters.begin();

    Shapes line{
        .form = Shapes::Form::Polylines, .grid = grid, .looks = {{.colour = {1, 0.84, 0.35}}}};
    line.addPath({{tube.centres}, Path::Reach::NearParts});
    const Shapes place{
        .grid = grid,
        .centres = {tube.centres[narrowest]},
        .table = {1, {{.key = "diameter", .unit = grid.unit, .values = {least}, .shownDigits = 3}}},
        .looks = {{.colour = {1, 1, 1}}},
        .captions = {"diameter"},
        .captionStart = "Narrowest",
        .companions = {std::make_shared<const Shapes>(std::move(line))},
        .isHighlight = true};
    const auto count = static_cast<double>(known.size());
    return {
        Chart{.label = "Along the vessel",
              .unit = grid.unit,
              .step = tube.step,
              .heights = tube.diameters,
              .isLine = true,
              .heightUnit = grid.unit,
              .heightLabel = "Diameter"},
        std::make_shared<const Shapes>(place),
        Numbers{
            {"min", "Narrowest diameter", least, grid.unit, NamedNumber::Answer},
            {"min_at", "Narrowest at", static_cast<double>(narrowest) * tube.step, grid.unit},
            {"mean", "Mean diameter", std::reduce(known.begin(), known.end()) / count, grid.unit},
            {"max", "Widest diameter", most, grid.unit},
            {"length", "Length", static_cast<double>(tube.centres.size() - 1) * tube.step,
             grid.unit}}};
}

} // namespace
} // namespace vessel

Operation vesselOperation() {
    return {
        .id = "vessel",
        .label = "Vessel diameter",
        .help = "Follows the middle of a segmented vessel, airway or duct between two clicks, "
                "and plots its diameter along the way: that of a circle as large as its section.",
        .inputs = {{"labels", "Labels", Kind::Labels}},
        .attached = {{.key = "ends", .label = "Ends", .kind = Kind::HandWork, .isRequired = true}},
        .outputs =
            {{"profile", "Diameter", Kind::Chart},
             {.key = "narrowest", .label = "Centreline", .kind = Kind::Shapes, .isAside = true},
             {"numbers", "Numbers", Kind::NumberList}},
        .tools = {{.id = "follow",
                   .gesture = "pair",
                   .label = "Follow vessel",
                   .port = "ends",
                   .help = vessel::howTo},
                  {.id = "narrowest",
                   .gesture = "reveal",
                   .label = "Narrowest point",
                   .help = "Moves the views to the smallest diameter."}},
        .run = vessel::run,
        .isProbe = true};
}

} // namespace voxcaliper
