#include "engine/objects/nearest.h"

#include "kernels/runtime/parallel.h"

#include <cmath>
#include <ranges>
#include <span>

namespace voxcaliper {

namespace {

/// A k-d tree in one array: the middle of each span parts the rest along its widest axis.
class PointTree {
public:
    explicit PointTree(const std::vector<Vec3>& points) {
        nodes_.reserve(points.size());
        for (const Vec3& point : points) {
            nodes_.push_back({point, nodes_.size()});
        }
        // A level at a time, since the spans of one level are independent.
        for (std::vector<std::span<Node>> spans{nodes_}; !spans.empty();) {
            const bool areSmall = std::ssize(spans.front()) < smallSpan;
            parallelFor({}, std::ssize(spans), (std::ssize(spans.front()) + 1) * voxelsOfWork,
                        [&](Index begin, Index end) {
                            for (Index i = begin; i < end; ++i) {
                                areSmall ? arrange(spans[i]) : divide(spans[i]);
                            }
                        });
            std::vector<std::span<Node>> halves;
            for (const std::span<Node> span :
                 spans | std::views::take(areSmall ? 0 : spans.size())) {
                halves.push_back(span.first(span.size() / 2));
                halves.push_back(span.subspan(span.size() / 2 + 1));
            }
            spans = std::move(halves);
        }
    }

    std::vector<double> nearestDistances() const {
        std::vector<double> distances(nodes_.size());
        parallelFor({}, std::ssize(nodes_), voxelsOfWork, [&](Index begin, Index end) {
            for (const Node& node : std::span(nodes_).subspan(begin, end - begin)) {
                double square = infinity;
                search(nodes_, node, square);
                distances[node.place] = nodes_.size() > 1 ? std::sqrt(square) : NAN;
            }
        });
        return distances;
    }

private:
    static constexpr Index smallSpan = 1024;
    /// What one point costs, as `parallelFor` counts.
    static constexpr Index voxelsOfWork = 256;

    struct Node {
        Vec3 point;
        std::size_t place;
        int axis = 0;
    };

    static void arrange(std::span<Node> nodes) {
        if (nodes.size() > 1) {
            divide(nodes);
            arrange(nodes.first(nodes.size() / 2));
            arrange(nodes.subspan(nodes.size() / 2 + 1));
        }
    }

    static void divide(std::span<Node> nodes) {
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
