#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/graph/prompt.h"
#include "engine/objects/nearest.h"
#include "engine/ops/objects/object_steps.h"
#include "kernels/labels/overlaps.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper {

namespace relate {
namespace {

using kernels::Label;

const Param childColumn = columnParam(
    "column", "Children's column",
    "Each parent gets the sum, mean, SD and range of this measurement over its children.");

/// The second input, which must be another than the first.
const Shapes& othersIn(Context& context, const char* port) {
    if (context.origins.at(port) == context.origins.at("objects")) {
        throw Prompt("This step needs two kinds of objects. Add the steps that find and measure "
                     "the second kind, and choose them here.");
    }
    addNotices(context.notices,
               noticesOfLiningUp(context.shapes("objects")->grid, context.shapes(port)->grid));
    return *context.shapes(port);
}

/// The value under each of the shapes' centres; NaN outside the image.
std::vector<double> valuesUnder(const Image& image, const Shapes& shapes) {
    const Geometry& grid = image.geometry;
    const Pixels pixels = image.pixels(Device());
    std::vector<double> values(shapes.size());
    std::ranges::transform(shapes.centres, values.begin(), [&](const Vec3& centre) {
        const auto voxel = grid.voxelAt(grid.positionOf(carriedOver(centre, shapes.grid, grid)));
        return voxel ? visitPixels(pixels,
                                   [&](const auto* own) {
                                       return static_cast<double>(
                                           own[linearIndex(grid.size, *voxel)]);
                                   })
                     : NAN;
    });
    return values;
}

/// Each child's parent, as its row from 1; 0 for none.
std::vector<Label> parentsOf(const Context& context) {
    const Device& device = context.device;
    const Shapes& children = *context.shapes("children");
    const Image parents = rowMapOf(context);
    std::vector<Label> found(children.size());
    if (!children.labels) {
        std::ranges::transform(valuesUnder(parents, children), found.begin(),
                               [](double row) { return static_cast<Label>(std::fmax(row, 0)); });
        return found;
    }
    const Image own = rowMapOf(context, "children");
    const Image under = onGrid(device.share(0, 0), parents, children.grid);
    std::vector<Index> most(found.size());
    for (const auto& [child, parent, voxels] :
         kernels::overlapsOf(device, labelMapOf(device, own, children),
                             labelMapOf(device, under, *context.shapes("objects")))) {
        if (voxels > most[child - 1]) {
            most[child - 1] = voxels;
            found[child - 1] = parent;
        }
    }
    return found;
}

void addStatistics(Table& parents, const Column& column,
                   const std::vector<std::vector<double>>& values) {
    const auto add = [&](const char* key, const char* label, const auto& valueOf) {
        std::vector<double> cells(values.size());
        std::ranges::transform(values, cells.begin(), valueOf);
        parents.add(measuredColumn(fmt::format("children_{}_{}", column.key, key),
                                   fmt::format("Children's {}, {}", column.label, label),
                                   column.unit, std::move(cells)));
    };
    using List = const std::vector<double>&;
    add("max", "max", [](List own) { return own.empty() ? NAN : std::ranges::max(own); });
    add("min", "min", [](List own) { return own.empty() ? NAN : std::ranges::min(own); });
    add("sd", "SD", [](List own) {
        const double squares = std::accumulate(own.begin(), own.end(), 0.0,
                                               [mean = meanOf(own)](double sum, double value) {
                                                   return sum + (value - mean) * (value - mean);
                                               });
        return own.size() < 2 ? NAN : std::sqrt(squares / static_cast<double>(own.size() - 1));
    });
    add("mean", "mean", meanOf);
    add("sum", "sum", [](List own) { return std::accumulate(own.begin(), own.end(), 0.0); });
}

Values relate(Context& context) {
    Shapes parents = *context.shapes("objects");
    Shapes children = othersIn(context, "children");
    const std::vector<Label> rows =
        context.rememberOne("parents", [&] { return parentsOf(context); });
    const Column column =
        offerColumns(context, childColumn, children.table, {"volume", "diameter"});
    std::vector<double> counts(parents.size());
    std::vector<std::vector<double>> values(parents.size());
    std::vector<double> parentLabels(children.size());
    for (std::size_t child = 0; child < rows.size(); ++child) {
        if (const Label row = rows[child]; row > 0) {
            ++counts[row - 1];
            parentLabels[child] = parents.labelOf(row - 1);
            if (std::isfinite(column.numberAt(child))) {
                values[row - 1].push_back(column.numberAt(child));
            }
        }
    }
    addStatistics(parents.table, column, values);
    parents.table.add(measuredColumn("children", "Children", "", counts));
    children.table.add(measuredColumn("parent", "Parent", "", parentLabels));
    const auto orphans = static_cast<double>(std::ranges::count(rows, 0));
    Values outputs =
        withMap(context, std::move(parents),
                {{"mean_children", "Children per parent", meanOf(counts), "", NamedNumber::Answer},
                 {"parents", "Parents", static_cast<double>(counts.size())},
                 {"children", "Children in a parent", static_cast<double>(rows.size()) - orphans},
                 {"orphans", "In no parent", orphans}});
    // The children show through.
    if (auto* map = std::get_if<Image>(&outputs[1]);
        map != nullptr && map->content == Content::Labels) {
        map->emphasis = Emphasis::Outline;
    }
    outputs.emplace_back(std::make_shared<const Shapes>(std::move(children)));
    return outputs;
}

/// From each object's nearest voxel, or from its centre where it has none.
std::vector<double> gapsTo(const Context& context) {
    const Device& device = context.device;
    const Shapes& objects = *context.shapes("objects");
    const Image mask = maskWithin(device.share(0, 0), rowMapOf(context, "others"), {0.5, infinity});
    const Geometry grid = extendedOver(device.share(0, 0), objects.grid, mask);
    const Image distances = distanceIn(device, onGrid(device.share(0, 0), mask, grid), true);
    if (!objects.labels) {
        return valuesUnder(distances, objects);
    }
    const Image rows = onGrid(device.share(1, 1), rowMapOf(context), grid);
    const std::vector ranges = kernels::rangesOf(
        device.share(1, 1), labelMapOf(device, rows, objects), distances.pixels(device));
    std::vector<double> gaps(objects.size());
    std::ranges::transform(ranges | std::views::drop(1), gaps.begin(), &ValueRange::low);
    return gaps;
}

Values nearest(Context& context) {
    Shapes objects = *context.shapes("objects");
    const Shapes& others = othersIn(context, "others");
    const Geometry& grid = objects.grid;
    std::vector<Vec3> centres(others.size());
    std::ranges::transform(others.centres, centres.begin(), [&](const Vec3& own) {
        return grid.positionOf(carriedOver(own, others.grid, grid));
    });
    const PointTree tree(centres);
    std::vector<double> distances(objects.size(), NAN);
    std::vector<double> labels = distances;
    parallelFor(context.device.cpu().share(0, 0), std::ssize(distances), 256,
                [&](Index begin, Index end) {
                    for (Index row = begin; row < end; ++row) {
                        for (const auto& [square, place] :
                             tree.nearestTo(grid.positionOf(objects.centres[row]), 1)) {
                            distances[row] = std::sqrt(square);
                            labels[row] = others.labelOf(place);
                        }
                    }
                });
    objects.table.add(measuredColumn("other_label", "Nearest other", "", labels));
    objects.table.add(
        measuredColumn("other_distance", "To the nearest other's centre", grid.unit, distances));
    Numbers numbers{meanNumberOf(*objects.table.find("other_distance"))};
    if (others.labels) {
        objects.table.add(measuredColumn(
            "other_gap", "To the nearest other's edge", grid.unit,
            others.size() == 0 ? distances
                               : context.rememberOne("gaps", [&] { return gapsTo(context); })));
        numbers.push_back(meanNumberOf(*objects.table.find("other_gap")));
    }
    numbers.back().rank = NamedNumber::Answer;
    return withMap(context, std::move(objects), numbers);
}

} // namespace
} // namespace relate

std::vector<Operation> relatingOperations() {
    Operation children{
        .id = "relate",
        .label = "Count children in parents",
        .help = "Relates two kinds of objects, such as spots and their cells: each parent gets the "
                "number of its children, and their statistics.",
        .inputs = {objectsPort("objects", "Parents"), objectsPort("children", "Children")},
        .outputs = objectOutputs("Parents"),
        .params = {relate::childColumn, colourParam()},
        .run = relate::relate};
    children.outputs.push_back({"children", "Children", Kind::Shapes});
    return {children,
            {.id = "nearest",
             .label = "Distance to other objects",
             .help = "Measures how far each object is from the nearest object of another kind.",
             .inputs = {objectsPort("objects", "From"), objectsPort("others", "To")},
             .outputs = objectOutputs("With distances"),
             .params = {colourParam()},
             .run = relate::nearest}};
}

} // namespace voxcaliper
