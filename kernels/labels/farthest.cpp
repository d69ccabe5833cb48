#include "kernels/labels/longest.h"

#include <cmath>
#include <span>

namespace voxcaliper::kernels {

namespace farthest {
namespace {

constexpr std::size_t leafPoints = 24;

double squareBetween(const Vec3& a, const Vec3& b) {
    const Vec3 gap{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
}

/// Of a k-d tree, whose halves are made when they are first needed.
struct Node {
    std::span<Vec3> points;
    Vec3 low = points.front();
    Vec3 high = low;
    std::vector<Node> halves;

    explicit Node(std::span<Vec3> own) : points(own) {
        for (const Vec3& point : points) {
            for (int axis = 0; axis < 3; ++axis) {
                low[axis] = std::min(low[axis], point[axis]);
                high[axis] = std::max(high[axis], point[axis]);
            }
        }
    }

    std::vector<Node>& split() {
        if (halves.empty()) {
            const int axis =
                std::ranges::max({0, 1, 2}, {}, [&](int own) { return high[own] - low[own]; });
            std::ranges::nth_element(points, points.begin() + std::ssize(points) / 2, {},
                                     [axis](const Vec3& point) { return point[axis]; });
            halves = {Node(points.first(points.size() / 2)),
                      Node(points.subspan(points.size() / 2))};
        }
        return halves;
    }
};

struct Best {
    double square;
    std::array<Vec3, 2> ends;
};

void search(Node& a, Node& b, Best& best) {
    Vec3 reach{};
    for (int axis = 0; axis < 3; ++axis) {
        reach[axis] = std::max(a.high[axis] - b.low[axis], b.high[axis] - a.low[axis]);
    }
    if (squareBetween(reach, {}) <= best.square) {
        return;
    }
    if (a.points.size() < b.points.size()) {
        search(b, a, best);
    } else if (a.points.size() <= leafPoints) {
        for (const Vec3& one : a.points) {
            for (const Vec3& other : b.points) {
                if (const double square = squareBetween(one, other); square > best.square) {
                    best = {square, {one, other}};
                }
            }
        }
    } else if (std::vector<Node>& halves = a.split(); &a == &b) {
        search(halves[0], halves[1], best);
        search(halves[0], halves[0], best);
        search(halves[1], halves[1], best);
    } else {
        search(halves[0], b, best);
        search(halves[1], b, best);
    }
}

} // namespace
} // namespace farthest

std::array<Vec3, 2> farthestPair(std::vector<Vec3> points) {
    using namespace farthest;
    // A good first guess spares most of the search.
    const auto farthestFrom = [&](const Vec3& from) {
        return std::ranges::max(points, {}, std::bind_front(squareBetween, from));
    };
    const Vec3 end = farthestFrom(points.front());
    const Vec3 other = farthestFrom(end);
    Best best{squareBetween(end, other), {end, other}};
    Node all(points);
    search(all, all, best);
    return best.ends;
}

double farthestApart(std::vector<Vec3> points) {
    const std::array ends =
        points.empty() ? std::array<Vec3, 2>() : farthestPair(std::move(points));
    return std::sqrt(farthest::squareBetween(ends[0], ends[1]));
}

} // namespace voxcaliper::kernels
