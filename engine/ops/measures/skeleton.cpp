#include "engine/objects/skeleton_graph.h"
#include "engine/ops/common.h"
#include "kernels/labels/labels.h"
#include "kernels/runtime/error.h"
#include "kernels/threshold/threshold.h"

#include <numeric>

namespace voxcaliper {

namespace skeleton {
namespace {

using kernels::Label;

const Param prune{
    .key = "prune",
    .label = "Prune",
    .dimension = Dimension::Length,
    .help = "Raise it to remove side branches that reach no further than this from their stem.",
    .suggest =
        [](const Context& context) {
            return lengthInVoxels(context.image("mask").geometry, 2, 50);
        },
    .limits = {0, kernels::finiteValues.high}};

struct Thinned {
    std::vector<kernels::SkeletonVoxel> voxels;
    SkeletonGraph graph;
};

Values thin(const Context& context) {
    const Device& device = context.device;
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    if (voxelsIn(device, mask) == voxelCount(grid.size)) {
        throw Error("The mask has no background, so it has no skeleton. Check the threshold, or "
                    "the label, that makes it.");
    }
    const Image depths = distanceIn(device.share(0, 0.2), mask, false);
    Thinned thinned{kernels::skeletonOf(device.share(0.2, 0.9), floatData(device, depths),
                                        grid.size, grid.finestSpacing())};
    thinned.graph = graphOf(thinned.voxels, grid, device.cpu().share(0.9, 1));
    const Index bytes = 48 * std::ssize(thinned.voxels);
    return {Handle::of(std::move(thinned), bytes)};
}

/// Fills the table of the branches, and lists their voxels. A node's go with its first branch.
class Lister {
public:
    Lister(const Thinned& thinned, const SkeletonGraph& graph, const Geometry& grid)
        : all_(thinned.voxels), graph_(graph), shapes_{.form = Shapes::Form::Labels, .grid = grid},
          columns_{measuredColumn("label", "Branch", "", {}),
                   measuredColumn("length", "Length", grid.unit, {}),
                   measuredColumn("mean_diameter", "Mean diameter", grid.unit, {}),
                   measuredColumn("min_diameter", "Least diameter", grid.unit, {}),
                   measuredColumn("tortuosity", "Tortuosity", "", {}),
                   measuredColumn("ends", "Free ends", "", {}),
                   measuredColumn("x", "x", "", {}),
                   measuredColumn("y", "y", "", {}),
                   measuredColumn("z", "z", "", {})} {
        for (std::uint32_t i = 0; i < graph.branches.size(); ++i) {
            if (graph.branches[i].length > 0) {
                addBranch(i);
            }
        }
        for (const SkeletonGraph::Node& node : graph.nodes) {
            if (node.branches.empty()) {
                addVoxels(node.voxels, lone);
            }
        }
    }

    Values finish(const Device& device) && {
        const Geometry& grid = shapes_.grid;
        const Index count = voxelCount(grid.size);
        const Buffer buffer = device.zeroedBytes(count * Index{sizeof(Label)});
        kernels::scatter(device, indices_, labels_, buffer.data<Label>());
        ImageDraft<std::uint8_t> mask(device, grid);
        kernels::markNonZero(device, {buffer.data(), PixelType::UInt32, count}, mask.data());
        std::ranges::replace(labels_, lone, 0);
        kernels::scatter(device, indices_, labels_, buffer.data<Label>());
        Image lines = std::move(mask).finish(Content::Mask);
        lines.emphasis = Emphasis::Faint;
        shapes_.labels = std::make_shared<Channel>(buffer, PixelType::UInt32);
        std::vector<std::string> shown(columns_.size() - (grid.isVolume() ? 0 : 1));
        std::ranges::transform(columns_ | std::views::take(shown.size()), shown.begin(),
                               &Column::key);
        columns_.push_back(constantColumn("unit", grid.unit));
        shapes_.table = {shapes_.size(), std::move(columns_)};
        shapes_.table.showOnly(std::move(shown));
        Image map{grid, {shapes_.labels}, Content::Labels};
        map.emphasis = Emphasis::Bordered;
        return {lines, std::make_shared<const Shapes>(std::move(shapes_)), map};
    }

private:
    static constexpr Label lone = ~Label{0};

    void addVoxels(const std::vector<std::uint32_t>& places, Label label) {
        for (const std::uint32_t place : places) {
            indices_.push_back(all_[place].index);
            labels_.push_back(label);
        }
    }

    void addBranch(std::uint32_t place) {
        const SkeletonGraph::Branch& branch = graph_.branches[place];
        const Geometry& grid = shapes_.grid;
        const auto label = static_cast<Label>(shapes_.size() + 1);
        std::vector<std::uint32_t> voxels = branch.voxels;
        addVoxels(voxels, label);
        double ends = 0;
        for (const int end :
             branch.nodes | std::views::take(branch.nodes[0] < 0                  ? 0
                                             : branch.nodes[0] == branch.nodes[1] ? 1
                                                                                  : 2)) {
            const SkeletonGraph::Node& node = graph_.nodes[end];
            ends += node.branches.size() == 1 ? 1 : 0;
            voxels.push_back(node.voxels.front());
            if (node.branches.front() == place) {
                addVoxels(node.voxels, label);
            }
        }
        const auto pointOf = [&](std::uint32_t own) {
            return asPoint(voxelAt(grid.size, all_[own].index));
        };
        const Vec3 middle = pointOf(voxels[branch.voxels.size() / 2]);
        Bounds bounds{middle, middle};
        double sum = 0;
        double least = infinity;
        for (const std::uint32_t own : voxels) {
            bounds = bounds.with(
                {pointOf(own) - Vec3{0.5, 0.5, 0.5}, pointOf(own) + Vec3{0.5, 0.5, 0.5}});
            // A depth ends at the centre of a background voxel, half a voxel past the wall.
            const double diameter = 2 * all_[own].depth - grid.finestSpacing();
            sum += diameter;
            least = std::min(least, diameter);
        }
        const double straight = branch.nodes[0] == branch.nodes[1]
                                    ? NAN
                                    : grid.distance(graph_.nodes[branch.nodes[0]].centre,
                                                    graph_.nodes[branch.nodes[1]].centre);
        for (auto column = columns_.begin();
             const double value :
             {1.0 * label, branch.length, sum / static_cast<double>(voxels.size()), least,
              branch.length / straight, ends, middle[0], middle[1], middle[2]}) {
            column++->values.push_back(value);
        }
        shapes_.centres.push_back(middle);
        shapes_.bounds.push_back(bounds);
    }

    const std::vector<kernels::SkeletonVoxel>& all_;
    const SkeletonGraph& graph_;
    Shapes shapes_;
    std::vector<Column> columns_;
    std::vector<std::uint32_t> indices_;
    std::vector<Label> labels_;
};

Values run(Context& context) {
    const Geometry& grid = context.image("mask").geometry;
    const auto thinned =
        heldIn<Thinned>(context.remember("thinned", [&] { return thin(context); }).front());
    const SkeletonGraph graph = pruned(thinned->graph, context.number(prune));
    Values outputs = Lister(*thinned, graph, grid).finish(context.device.share(1, 1));
    const std::vector<double>& lengths =
        std::get<ShapesPtr>(outputs[1])->table.find("length")->values;
    const auto nodesWhere = [&](const auto& test) {
        return static_cast<double>(std::ranges::count_if(graph.nodes, test));
    };
    constexpr std::size_t largestJunction = 40;
    if (nodesWhere([](const auto& node) { return node.voxels.size() > largestJunction; }) > 0) {
        context.notices.emplace_back(
            "The mask has cavities, around which the skeleton stays a surface that counts as one "
            "junction. Add Fill holes to get lines there.");
    }
    outputs.emplace_back(Numbers{
        {"length", "Total length", std::accumulate(lengths.begin(), lengths.end(), 0.0), grid.unit,
         NamedNumber::Answer},
        {"branches", "Branches", static_cast<double>(lengths.size())},
        {"ends", "Ends", nodesWhere([](const auto& node) { return node.branches.size() == 1; })},
        {"junctions", "Junctions",
         nodesWhere([](const auto& node) { return node.branches.size() > 2; })}});
    return outputs;
}

} // namespace
} // namespace skeleton

Operation skeletonOperation() {
    return {
        .id = "skeleton",
        .label = "Skeleton",
        .help = "Thins a mask to its centrelines, and measures their branches, ends and junctions.",
        .inputs = {{"mask", "Mask", Kind::Mask}},
        .outputs =
            {{.key = "lines", .label = "Skeleton", .kind = Kind::Labels},
             {"branches", "Branches", Kind::Shapes},
             {.key = "map", .label = "Branches, coloured", .kind = Kind::Labels, .isAside = true},
             {"numbers", "Numbers", Kind::NumberList}},
        .params = {skeleton::prune},
        .run = skeleton::run};
}

} // namespace voxcaliper
