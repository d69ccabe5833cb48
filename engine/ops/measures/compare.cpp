#include "engine/data/grids.h"
#include "engine/data/labels.h"
#include "engine/data/table.h"
#include "engine/data/text.h"
#include "engine/ops/masks/select.h"
#include "engine/ops/measures/mask_pair.h"
#include "kernels/surfaces/surfaces.h"

#include "engine/ops/measures/area_distances.h"
#include <numeric>
#include <set>

namespace voxcaliper {

namespace compare {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

Param toleranceParam(const std::string& port) {
    const auto suggest = [port](const Context& context) {
        const Geometry& grid = context.image(port).geometry;
        Suggestion suggestion = lengthInVoxels(grid, 1, 10);
        suggestion.value = grid.unit == "mm" && grid.finestSpacing() > 0.2 ? 1 : suggestion.value;
        return suggestion;
    };
    return {.key = "tolerance",
            .label = "Tolerance",
            .dimension = Dimension::Length,
            .help = "For the surface Dice, two surfaces agree where they are this near.",
            .suggest = suggest,
            .limits = {0, kernels::finiteValues.high}};
}

Numbers scoresOf(double dice, const std::array<double, 3>& distances, const std::string& unit,
                 const AreaDistances& byArea = {}) {
    Numbers numbers{{"dice", "Dice", dice, "", NamedNumber::Answer},
                    {"hausdorff", "Hausdorff", distances[0], unit},
                    {"hausdorff95", "Hausdorff 95", distances[1], unit},
                    {"mean_surface_distance", "Mean distance", distances[2], unit}};
    std::ranges::copy(byArea.numbers(unit), std::back_inserter(numbers));
    return numbers;
}

double toleranceIn(const Context& context) {
    return std::get<double>(context.params.at("tolerance").value);
}

/// What is not there is infinitely far away, so that no mean over cases can hide it.
Numbers scoresOfMissing(const Geometry& grid) {
    return scoresOf(0, {infinity, infinity, infinity}, grid.unit,
                    {infinity, infinity, infinity, {infinity, infinity}, 0});
}

Numbers scoresOf(const Device& whole, const MaskPair& pair, double tolerance) {
    const Geometry& grid = pair.masks[0].geometry;
    const std::array voxels{voxelsIn(whole, pair.masks[0]), voxelsIn(whole, pair.masks[1])};
    if (voxels[0] == 0 || voxels[1] == 0) {
        return scoresOfMissing(grid);
    }
    const double dice =
        2 * static_cast<double>(pair.voxelsInBoth) / static_cast<double>(voxels[0] + voxels[1]);
    const AreaDistances byArea = areaDistancesOf(whole.share(0, 0), pair.masks, tolerance);
    if (voxelsIn(whole, pair.surfaces[0]) == 0 || voxelsIn(whole, pair.surfaces[1]) == 0) {
        return scoresOf(dice, {undefined, undefined, undefined}, grid.unit, byArea);
    }
    double largest = 0;
    double percentile = 0;
    double sum = 0;
    double count = 0;
    for (int from = 0; from < 2; ++from) {
        const Device device = whole.share(0.5 * from, 0.5 * from + 0.5);
        const Image distances = distanceIn(device, pair.surfaces[1 - from], true);
        const std::vector<float> sorted =
            kernels::sortedValues(device.share(1, 1), floatData(device, distances),
                                  maskData(device, pair.surfaces[from]), voxelCount(grid.size));
        largest = std::max(largest, double{sorted.back()});
        percentile = std::max(percentile, percentileOf(sorted, 0.95));
        sum = std::accumulate(sorted.begin(), sorted.end(), sum);
        count += static_cast<double>(sorted.size());
    }
    return scoresOf(dice, {largest, percentile, sum / count}, grid.unit, byArea);
}

/// With the sides of the voxels that they were measured on.
Numbers compareMasks(Context& context, const std::array<Image, 2>& masks) {
    const Device device = context.device.share(0, 0);
    const std::array isEmpty{voxelsIn(device, masks[0]) == 0, voxelsIn(device, masks[1]) == 0};
    Geometry grid = masks[0].geometry;
    Numbers numbers = scoresOfMissing(grid);
    if (isEmpty[0] && isEmpty[1]) {
        numbers = scoresOf(undefined, {undefined, undefined, undefined}, grid.unit);
        context.notices.emplace_back("Both masks are empty, so there is nothing to compare.");
    } else if (isEmpty[0] || isEmpty[1]) {
        context.notices.push_back(
            fmt::format("The {} mask is empty.", isEmpty[0] ? "first" : "second"));
    } else {
        const MaskPair pair = pairOf(device, masks[0], masks[1]);
        addNotices(context.notices, noticesOfPair(pair, masks, {"first mask", "second mask"}));
        numbers = scoresOf(context.device, pair, toleranceIn(context));
        if (std::isnan(std::ranges::find(numbers, "hausdorff", &NamedNumber::key)->value)) {
            context.notices.emplace_back(
                "A mask fills the image, so it has no surface to measure from.");
        }
        grid = pair.masks[0].geometry;
    }
    std::ranges::copy(voxelSizeOf(grid), std::back_inserter(numbers));
    return numbers;
}

/// One label in both maps. Either has no voxels where its map lacks the label.
using Match = std::array<Region, 2>;

/// By name where both maps name their segments alike, since their values are then arbitrary.
std::vector<Match> matchesOf(const std::array<std::vector<Region>, 2>& regions) {
    std::array<std::set<std::string>, 2> names;
    bool goesByName = true;
    for (int side = 0; side < 2; ++side) {
        for (const Region& region : regions.at(side)) {
            goesByName = goesByName && !region.segment.name.empty() &&
                         names.at(side).insert(region.segment.name).second;
        }
    }
    goesByName = goesByName && std::ranges::any_of(names[0], [&](const std::string& name) {
                     return names[1].contains(name);
                 });
    std::map<std::tuple<std::string, std::int64_t, int>, Match> all;
    for (int side = 0; side < 2; ++side) {
        for (const Region& region : regions.at(side)) {
            const Segment& own = region.segment;
            if (region.voxels > 0) {
                Match& match = all[goesByName ? std::tuple(own.name, std::int64_t{0}, 0)
                                              : std::tuple(std::string(), own.label, own.layer)];
                match.at(side) = region;
            }
        }
    }
    const auto matches = all | std::views::values;
    return {matches.begin(), matches.end()};
}

/// Where both maps have the same voxels, only the box around the label is looked at.
Numbers scoresOf(const Device& device, const std::array<Image, 2>& maps, const Match& match,
                 double tolerance) {
    const Geometry& grid = maps[0].geometry;
    if (match[0].voxels == 0 || match[1].voxels == 0) {
        return scoresOfMissing(grid);
    }
    Voxel low{};
    Voxel high{};
    for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::max(std::min(match[0].low[axis], match[1].low[axis]) - 1, Index{0});
        high[axis] =
            std::min(std::max(match[0].high[axis], match[1].high[axis]) + 1, grid.size[axis] - 1);
    }
    std::array<Image, 2> masks;
    for (int side = 0; side < 2; ++side) {
        const Segment& segment = match.at(side).segment;
        Image layer{maps.at(side).geometry, {maps.at(side).channels.at(segment.layer)}};
        if (shareVoxels(grid, maps[1].geometry)) {
            layer.geometry = grid;
            layer = onGrid(device.share(0, 0), layer, partOf(grid, low, high));
        }
        const auto label = static_cast<double>(segment.label);
        masks.at(side) = maskWithin(device.share(0, 0), layer, {label, label});
    }
    return scoresOf(device, pairOf(device.share(0, 0), masks[0], masks[1]), tolerance);
}

Values compareLabels(Context& context) {
    const Device& device = context.device;
    if (context.origins.at("labels") == context.origins.at("other")) {
        throw Error("First and Second are the same image. Choose the other label image as Second.");
    }
    const std::array maps{readLabels(context, "labels"), readLabels(context, "other")};
    const auto table = std::make_shared<Table>();
    if (!holdsSeveralLabels(device, maps[0]) || !holdsSeveralLabels(device, maps[1])) {
        const Numbers numbers =
            compareMasks(context, {maskOfAllLabels(device.share(0, 0), maps[0]),
                                   maskOfAllLabels(device.share(0, 0), maps[1])});
        table->addRow();
        for (const NamedNumber& number : numbers) {
            table->set(number);
        }
        return {numbers, table};
    }
    const std::vector<Match> matches = matchesOf({regionsOf(maps[0], device.cpu().share(0, 0)),
                                                  regionsOf(maps[1], device.cpu().share(0, 0))});
    const auto count = static_cast<double>(matches.size());
    Numbers means = scoresOf(0, {}, maps[0].geometry.unit, {0, 0, 0, {0, 0}, 0});
    std::vector<std::string> lone;
    for (double done = 0; const Match& match : matches) {
        const Segment& segment = match[match[0].voxels > 0 ? 0 : 1].segment;
        table->addRow();
        table->set("label", static_cast<double>(segment.label));
        table->set("name", segment.name);
        const Numbers scores = scoresOf(device.share(done / count, (done + 1) / count), maps, match,
                                        toleranceIn(context));
        for (std::size_t i = 0; i < scores.size(); ++i) {
            table->set(scores[i]);
            means[i].value += scores[i].value;
        }
        if (match[0].voxels == 0 || match[1].voxels == 0) {
            lone.push_back(segment.name.empty() ? std::to_string(segment.label) : segment.name);
        }
        ++done;
    }
    for (NamedNumber& mean : means) {
        mean.value /= count;
    }
    means.push_back({"labels", "Labels", count, ""});
    std::ranges::copy(voxelSizeOf(maps[0].geometry), std::back_inserter(means));
    context.notices.push_back(
        fmt::format("Each of {} labels is compared with the same label, and the numbers are the "
                    "means. The table has a row for each label.",
                    count));
    if (!lone.empty()) {
        constexpr int mostNamed = 10;
        context.notices.push_back(fmt::format(
            "Labels that only one map has score a Dice of 0, at an infinite distance: {}{}.",
            listed(lone | std::views::take(mostNamed)),
            std::ssize(lone) > mostNamed ? " and more" : ""));
    }
    return {means, table};
}

} // namespace
} // namespace compare

std::vector<Operation> comparingOperations() {
    const auto ofMasks = [](Context& context) -> Values {
        return {compare::compareMasks(context, {context.image("mask"), context.image("other")})};
    };
    return {{.id = "compare",
             .label = "Compare masks",
             .help = "Scores how well two masks agree, by Dice and by the distances between their "
                     "surfaces.",
             .inputs = {{"mask", "First", Kind::Mask}, {"other", "Second", Kind::Mask}},
             .outputs = {{"numbers", "Numbers", Kind::NumberList}},
             .params = {compare::toleranceParam("mask")},
             .tools = {landmarkTool()},
             .run = ofMasks},
            {.id = "agreement",
             .label = "Compare labels",
             .help = "Scores how well two label images agree, label by label. An image with a "
                     "single label is compared with all labels of the other.",
             .inputs = {{"labels", "First", Kind::Labels, true},
                        {"other", "Second", Kind::Labels, true}},
             .outputs = {{"numbers", "Numbers", Kind::NumberList},
                         {"table", "Scores by label", Kind::Table}},
             .params = {compare::toleranceParam("labels")},
             .run = compare::compareLabels}};
}

} // namespace voxcaliper
