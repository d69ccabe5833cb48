#include "engine/objects/nearest.h"

#include "kernels/runtime/parallel.h"

#include <cmath>
#include <ranges>

namespace voxcaliper {

namespace {

/// What one point costs, as `parallelFor` counts.
constexpr Index voxelsOfWork = 256;

} // namespace

PointTree::PointTree(const std::vector<Vec3>& points) {
    constexpr Index smallSpan = 1024;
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
        for (const std::span<Node> span : spans | std::views::take(areSmall ? 0 : spans.size())) {
            halves.push_back(span.first(span.size() / 2));
            halves.push_back(span.subspan(span.size() / 2 + 1));
        }
        spans = std::move(halves);
    }
}

void PointTree::arrange(std::span<Node> nodes) {
    if (nodes.size() > 1) {
        divide(nodes);
        arrange(nodes.first(nodes.size() / 2));
        arrange(nodes.subspan(nodes.size() / 2 + 1));
    }
}

void PointTree::divide(std::span<Node> nodes) {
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

void PointTree::search(std::span<const Node> nodes, const Vec3& from, const double& limit,
                       const auto& visit) {
    if (nodes.empty()) {
        return;
    }
    const std::size_t middle = nodes.size() / 2;
    const Vec3 apart = from - nodes[middle].point;
    visit(nodes[middle], dot(apart, apart));
    const double side = apart[nodes[middle].axis];
    const std::array halves{nodes.first(middle), nodes.subspan(middle + 1)};
    search(halves[side < 0 ? 0 : 1], from, limit, visit);
    if (side * side <= limit) {
        search(halves[side < 0 ? 1 : 0], from, limit, visit);
    }
}

std::vector<PointTree::Neighbour> PointTree::nearestTo(const Vec3& point, std::size_t most,
                                                       double reach) const {
    std::vector<Neighbour> found;
    double limit = reach * reach;
    search(nodes_, point, limit, [&](const Node& node, double square) {
        if (const Neighbour own{square, node.place}; square <= limit) {
            found.insert(std::ranges::upper_bound(found, own, std::less()), own);
            found.resize(std::min(found.size(), most));
            limit = found.size() == most ? found.back().square : limit;
        }
    });
    return found;
}

std::vector<double> PointTree::nearestDistances() const {
    std::vector<double> distances(nodes_.size());
    parallelFor({}, std::ssize(nodes_), voxelsOfWork, [&](Index begin, Index end) {
        for (const Node& own : std::span(nodes_).subspan(begin, end - begin)) {
            double least = infinity;
            // Among many equal points, the search ends at the first.
            search(nodes_, own.point, least, [&](const Node& node, double square) {
                least = &node == &own ? least : std::min(least, square > 0 ? square : -1);
            });
            distances[own.place] = nodes_.size() > 1 ? std::sqrt(std::max(least, 0.0)) : NAN;
        }
    });
    return distances;
}

} // namespace voxcaliper
