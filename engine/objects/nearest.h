#pragma once

#include "engine/data/geometry.h"
#include "kernels/runtime/value_range.h"

#include <span>

namespace voxcaliper {

/// A k-d tree in one array: the middle of each span parts the rest along its widest axis.
class PointTree {
public:
    struct Neighbour {
        double square;
        std::size_t place;

        auto operator<=>(const Neighbour&) const = default;
    };

    explicit PointTree(const std::vector<Vec3>& points);

    /// Up to `most` points within the reach, nearest first. Of equally near ones the earlier wins.
    std::vector<Neighbour> nearestTo(const Vec3& point, std::size_t most,
                                     double reach = infinity) const;
    /// For each point, the distance to the nearest other one; NaN for a lone one.
    std::vector<double> nearestDistances() const;

private:
    struct Node {
        Vec3 point;
        std::size_t place;
        int axis = 0;
    };

    static void arrange(std::span<Node> nodes);
    static void divide(std::span<Node> nodes);
    /// Calls `visit(node, square)` for at least those that are no further than `limit`, which it
    /// may lower.
    static void search(std::span<const Node> nodes, const Vec3& from, const double& limit,
                       const auto& visit);

    std::vector<Node> nodes_;
};

} // namespace voxcaliper
