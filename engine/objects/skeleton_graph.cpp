#include "engine/objects/skeleton_graph.h"

#include "kernels/runtime/bits.h"

#include <numeric>

namespace voxcaliper {

namespace skeleton_graph {
namespace {

using Node = SkeletonGraph::Node;
using Branch = SkeletonGraph::Branch;
using Place = std::uint32_t;

class Tracer {
public:
    Tracer(const std::vector<kernels::SkeletonVoxel>& voxels, const Geometry& grid)
        : voxels_(voxels), grid_(grid), rowStarts_(grid.size[1] * grid.size[2] + 1),
          nodeOf_(voxels.size(), -1), isTraced_(voxels.size()),
          reach_(std::lround(std::max({grid.spacing[0], grid.spacing[1],
                                       grid.isVolume() ? grid.spacing[2] : 0}) /
                             grid.finestSpacing()) -
                 1) {
        for (const kernels::SkeletonVoxel& voxel : voxels) {
            ++rowStarts_[voxel.index / grid.size[0] + 1];
        }
        std::partial_sum(rowStarts_.begin(), rowStarts_.end(), rowStarts_.begin());
        for (int bit = 0; bit < 27; ++bit) {
            const Voxel step{bit % 3 - 1, bit / 3 % 3 - 1, bit / 9 - 1};
            offsets_.at(bit) = linearIndex(grid.size, step);
        }
    }

    SkeletonGraph trace(const Device& cpu) && {
        for (Place place = 0; place < voxels_.size(); ++place) {
            if (degreeOf(place) != 2 && nodeOf_[place] < 0) {
                addNode(place);
            }
        }
        for (Place place = 0; place < voxels_.size(); ++place) {
            if (place % 65536 == 0) {
                cpu.checkpoint(place / static_cast<double>(voxels_.size()));
            }
            for (std::uint32_t bits = nodeOf_[place] < 0 ? 0 : voxels_[place].neighbours; bits != 0;
                 bits &= bits - 1) {
                if (const Place next = neighbourOf(place, lowestBit(bits));
                    !isTraced_[next] && (nodeOf_[next] < 0 || nodeOf_[next] > nodeOf_[place])) {
                    follow(place, lowestBit(bits));
                }
            }
        }
        for (Place place = 0; place < voxels_.size(); ++place) {
            if (nodeOf_[place] < 0 && !isTraced_[place]) {
                follow(place, lowestBit(voxels_[place].neighbours));
            }
        }
        return std::move(graph_);
    }

private:
    int degreeOf(Place place) const { return countBits(voxels_[place].neighbours); }
    Vec3 pointOf(Place place) const { return asPoint(voxelAt(grid_.size, voxels_[place].index)); }

    Place neighbourOf(Place place, int bit) const {
        const auto index = static_cast<std::uint32_t>(voxels_[place].index + offsets_[bit]);
        const std::uint32_t row = index / static_cast<std::uint32_t>(grid_.size[0]);
        return static_cast<Place>(std::ranges::lower_bound(voxels_.begin() + rowStarts_[row],
                                                           voxels_.begin() + rowStarts_[row + 1],
                                                           index, {},
                                                           &kernels::SkeletonVoxel::index) -
                                  voxels_.begin());
    }

    void addNode(Place first) {
        Node node{{first}};
        nodeOf_[first] = static_cast<int>(graph_.nodes.size());
        for (std::size_t i = 0; i < node.voxels.size(); ++i) {
            const Place place = node.voxels[i];
            node.centre = node.centre + pointOf(place);
            node.depth = std::max<double>(node.depth, voxels_[place].depth);
            for (std::uint32_t bits = degreeOf(place) > 2 ? voxels_[place].neighbours : 0;
                 bits != 0; bits &= bits - 1) {
                if (const Place next = neighbourOf(place, lowestBit(bits));
                    degreeOf(next) > 2 && nodeOf_[next] < 0) {
                    nodeOf_[next] = nodeOf_[first];
                    node.voxels.push_back(next);
                }
            }
        }
        node.centre = node.centre * (1 / static_cast<double>(node.voxels.size()));
        graph_.nodes.push_back(std::move(node));
    }

    /// On thick slices, a slanting line is a stair with long treads, and up to 40 % too long unless
    /// each point is averaged over a tread.
    double lengthFollowed() const {
        const Index last = std::ssize(sums_) - 2;
        const auto pointAt = [&](Index i) {
            const Index reach = std::min({reach_, i, last - i});
            return (sums_[i + reach + 1] - sums_[i - reach]) *
                   (1.0 / static_cast<double>(2 * reach + 1));
        };
        double length = 0;
        for (Index i = 0; i < last; ++i) {
            length += grid_.distance(pointAt(i), pointAt(i + 1));
        }
        return length;
    }

    void follow(Place start, int bit) {
        Branch branch{{nodeOf_[start], -1}};
        Place place = start;
        sums_ = {{}, pointOf(start)};
        do {
            place = neighbourOf(place, bit);
            sums_.push_back(sums_.back() + pointOf(place));
            if (nodeOf_[place] < 0) {
                isTraced_[place] = true;
                branch.voxels.push_back(place);
                bit = lowestBit(voxels_[place].neighbours & ~(1U << (26 - bit)));
            }
        } while (nodeOf_[place] < 0 && place != start);
        branch.nodes[1] = nodeOf_[place];
        branch.length = lengthFollowed();
        for (const Place end : {start, place}) {
            if (nodeOf_[end] >= 0) {
                Node& node = graph_.nodes[nodeOf_[end]];
                branch.length += grid_.distance(pointOf(end), node.centre);
                node.branches.push_back(static_cast<std::uint32_t>(graph_.branches.size()));
            }
        }
        graph_.branches.push_back(std::move(branch));
    }

    const std::vector<kernels::SkeletonVoxel>& voxels_;
    const Geometry& grid_;
    std::vector<Place> rowStarts_;
    std::array<Index, 27> offsets_{};

    std::vector<int> nodeOf_;
    std::vector<bool> isTraced_;
    /// Voxels to each side that a point is averaged with.
    Index reach_;
    /// Running sums of the points of the branch being followed.
    std::vector<Vec3> sums_;
    SkeletonGraph graph_;
};

void removeSpurs(SkeletonGraph& graph, double reach) {
    std::vector<std::tuple<double, std::uint32_t, int>> spurs;
    for (std::uint32_t i = 0; i < graph.branches.size(); ++i) {
        const Branch& branch = graph.branches[i];
        for (int tip = 0; tip < 2 && branch.nodes[0] >= 0; ++tip) {
            const Node& end = graph.nodes[branch.nodes.at(tip)];
            const double beyond = std::max(
                branch.length + end.depth - graph.nodes[branch.nodes.at(1 - tip)].depth, 0.0);
            if (end.branches.size() == 1 && beyond < reach) {
                spurs.emplace_back(branch.length, i, tip);
            }
        }
    }
    std::ranges::sort(spurs);
    for (const auto& [length, i, tip] : spurs) {
        Branch& branch = graph.branches[i];
        if (Node& junction = graph.nodes[branch.nodes.at(1 - tip)]; junction.branches.size() > 2) {
            std::erase(junction.branches, i);
            graph.nodes[branch.nodes.at(tip)] = {};
            branch = {};
        }
    }
}

/// Joins the two branches of a node. The longer takes the other in, so that a chain is not copied
/// over and over.
void dissolve(SkeletonGraph& graph, int place) {
    Node node = std::exchange(graph.nodes[place], {});
    std::ranges::sort(node.branches, std::greater(), [&](std::uint32_t i) {
        return std::pair(graph.branches[i].voxels.size(), i);
    });
    Branch& kept = graph.branches[node.branches[0]];
    kept.voxels.insert(kept.voxels.end(), node.voxels.begin(), node.voxels.end());
    if (node.branches[0] == node.branches[1]) {
        kept.nodes = {-1, -1};
        return;
    }
    const Branch taken = std::exchange(graph.branches[node.branches[1]], {});
    const int far = taken.nodes[taken.nodes[0] == place ? 1 : 0];
    kept.voxels.insert(kept.voxels.end(), taken.voxels.begin(), taken.voxels.end());
    kept.length += taken.length;
    kept.nodes[kept.nodes[0] == place ? 0 : 1] = far;
    std::ranges::replace(graph.nodes[far].branches, node.branches[1], node.branches[0]);
}

} // namespace
} // namespace skeleton_graph

SkeletonGraph graphOf(const std::vector<kernels::SkeletonVoxel>& voxels, const Geometry& grid,
                      const Device& cpu) {
    return skeleton_graph::Tracer(voxels, grid).trace(cpu);
}

SkeletonGraph pruned(SkeletonGraph graph, double reach) {
    skeleton_graph::removeSpurs(graph, reach);
    for (int place = 0; place < std::ssize(graph.nodes); ++place) {
        if (graph.nodes[place].branches.size() == 2) {
            skeleton_graph::dissolve(graph, place);
        }
    }
    return graph;
}

} // namespace voxcaliper
