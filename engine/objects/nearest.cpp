#include "engine/objects/nearest.h"

#include <cmath>
#include <span>

namespace voxcaliper {

namespace {

/// A k-d tree in one array: the middle of each span parts the rest along its widest axis.
class PointTree {
public:
    explicit PointTree(const std::vector<Vec3>& points) {
        for (const Vec3& point : points) {
            nodes_.push_back({point, nodes_.size()});
        }
        arrange(nodes_);
    }

    std::vector<double> nearestDistances() const {
        std::vector<double> distances(nodes_.size());
        for (const Node& node : nodes_) {
            double square = infinity;
            search(nodes_, node, square);
            distances[node.place] = nodes_.size() > 1 ? std::sqrt(square) : NAN;
        }
        return distances;
    }

private:
    struct Node {
        Vec3 point;
        std::size_t place;
        int axis = 0;
    };

    static void arrange(std::span<Node> nodes) {
        if (nodes.size() < 2) {
            return;
        }
        Vec3 widths{};
        for (const Node& node : nodes) {
            for (int axis = 0; axis < 3; ++axis) {
                widths[axis] =
                    std::max(widths[axis], std::abs(node.point[axis] - nodes[0].point[axis]));
            }
        }
        const auto axis = static_cast<int>(std::ranges::max_element(widths) - widths.begin());
        const std::size_t middle = nodes.size() / 2;
        std::ranges::nth_element(nodes, nodes.begin() + std::ssize(nodes) / 2, {},
                                 [axis](const Node& node) { return node.point[axis]; });
        nodes[middle].axis = axis;
        arrange(nodes.first(middle));
        arrange(nodes.subspan(middle + 1));
    }

    static void search(std::span<const Node> nodes, const Node& from, double& square) {
        if (nodes.empty()) {
            return;
        }
        const std::size_t middle = nodes.size() / 2;
        const Vec3 apart = from.point - nodes[middle].point;
        square = &nodes[middle] == &from ? square : std::min(square, dot(apart, apart));
        const double side = apart[nodes[middle].axis];
        const std::array halves{nodes.first(middle), nodes.subspan(middle + 1)};
        search(halves[side < 0 ? 0 : 1], from, square);
        if (side * side < square) {
            search(halves[side < 0 ? 1 : 0], from, square);
        }
    }

    std::vector<Node> nodes_;
};

} // namespace

std::vector<double> nearestDistances(const std::vector<Vec3>& points) {
    return PointTree(points).nearestDistances();
}

} // namespace voxcaliper
