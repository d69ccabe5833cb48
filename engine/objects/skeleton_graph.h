#pragma once

#include "engine/data/geometry.h"
#include "kernels/skeleton/skeleton.h"

namespace voxcaliper {

/// A skeleton as branches between ends and junctions. Voxels are named by their places in its list.
struct SkeletonGraph {
    /// An end, a lone voxel, or touching voxels that each have over two neighbours.
    struct Node {
        std::vector<std::uint32_t> voxels;
        /// In voxels.
        Vec3 centre{};
        double depth = 0;
        /// One that returns here counts twice.
        std::vector<std::uint32_t> branches;
    };
    struct Branch {
        /// Negative for a closed loop.
        std::array<int, 2> nodes{-1, -1};
        /// Without those of its nodes, unless it runs through one.
        std::vector<std::uint32_t> voxels;
        /// From voxel to voxel, and on to the nodes' centres.
        double length = 0;
    };

    std::vector<Node> nodes;
    std::vector<Branch> branches;
};

SkeletonGraph graphOf(const std::vector<kernels::SkeletonVoxel>& voxels, const Geometry& grid,
                      const Device& cpu);

/// Without the side branches that end less than `reach` beyond the wall of their junction. Shorter
/// ones go first, and two branches that are left alone at a junction become one. What has gone
/// keeps its place in the lists, with no voxels and no length.
SkeletonGraph pruned(SkeletonGraph graph, double reach);

} // namespace voxcaliper
