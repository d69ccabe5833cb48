#include "engine/scoring/overlap.h"

namespace voxcaliper {

namespace {

/// Twice the area of the triangle, positive where the three turn as corners do.
double turnOf(const kernels::Point& from, const kernels::Point& to, const kernels::Point& at) {
    return (to[0] - from[0]) * (at[1] - from[1]) - (to[1] - from[1]) * (at[0] - from[0]);
}

double convexAreaOf(std::span<const kernels::Point> ring) {
    double twice = 0;
    for (std::size_t i = 2; i < ring.size(); ++i) {
        twice += turnOf(ring[0], ring[i - 1], ring[i]);
    }
    return twice / 2;
}

} // namespace

BoxCorners cornersAround(const kernels::Ring& points) {
    kernels::Ring sorted = points;
    std::ranges::sort(sorted);
    kernels::Ring hull;
    for (int half = 0; half < 2; ++half, std::ranges::reverse(sorted)) {
        const std::size_t start = hull.size();
        for (const kernels::Point& point : sorted) {
            while (hull.size() >= start + 2 &&
                   turnOf(hull[hull.size() - 2], hull.back(), point) <= 0) {
                hull.pop_back();
            }
            hull.push_back(point);
        }
        hull.pop_back();
    }
    hull.resize(4, hull.back());
    return {hull[0], hull[1], hull[2], hull[3]};
}

DetectedBox boxAround(const kernels::Ring& points) {
    const auto [low, high] = kernels::extentOf({points});
    return {{low[0], low[1], 0}, {high[0] - low[0], high[1] - low[1], 1}};
}

double areaOf(const BoxCorners& corners) {
    return convexAreaOf(corners);
}

// Sutherland and Hodgman's clipping. Each of the four cuts can at most double the vertices.
double overlapOf(const BoxCorners& found, const BoxCorners& truth, bool isCrowd) {
    std::array<std::array<kernels::Point, 64>, 2> rings;
    std::ranges::copy(found, rings[0].begin());
    std::size_t count = found.size();
    for (std::size_t edge = 0; edge < truth.size(); ++edge) {
        const auto& before = rings[edge % 2];
        auto& after = rings[1 - edge % 2];
        const auto sideOf = std::bind_front(turnOf, truth[edge], truth[(edge + 1) % truth.size()]);
        const std::size_t given = std::exchange(count, 0);
        for (std::size_t i = 0; i < given; ++i) {
            const kernels::Point& from = before[i];
            const kernels::Point& to = before[(i + 1) % given];
            const double fromSide = sideOf(from);
            const double toSide = sideOf(to);
            if (fromSide >= 0) {
                after[count++] = from;
            }
            if (fromSide * toSide < 0) {
                const double share = fromSide / (fromSide - toSide);
                after[count++] = {from[0] + share * (to[0] - from[0]),
                                  from[1] + share * (to[1] - from[1])};
            }
        }
    }
    const double own = areaOf(found);
    const double other = areaOf(truth);
    const double both = std::min({convexAreaOf(std::span(rings[0]).first(count)), own, other});
    return both > 0 ? both / (isCrowd ? own : own + other - both) : 0;
}

MaskOf::MaskOf(const DetectionList& list, const Detection& object, const DetectedImage& image)
    : runs_(object.mask), height_(image.frame()[1]) {
    if (runs_) {
        return;
    }
    const Size3 frame = image.frame();
    // Far enough outside to round as the true edge does.
    const auto edge = [&](int axis, double share) {
        return std::clamp(object.box.low[axis] + share * std::max(object.box.size[axis], 0.0), -2.0,
                          static_cast<double>(frame[axis]) + 2);
    };
    kernels::Ring ring = kernels::ringAround(edge(0, 0), edge(1, 0), edge(0, 1), edge(1, 1));
    if (object.hasCorners) {
        std::ranges::copy(list.cornersOf(object), ring.begin());
    }
    runs_ = std::make_shared<const Runs>(kernels::rasterize({ring}, frame));
}

double MaskOf::overlapWith(const MaskOf& other, bool otherIsCrowd) const {
    const Runs& own = *runs_;
    const Runs& others = *other.runs_;
    const bool areApart = own.empty() || others.empty() || own.back() <= others.front() ||
                          others.back() <= own.front();
    return areApart ? 0 : kernels::overlapOf(own, others, otherIsCrowd);
}

DetectedBox MaskOf::bounds() const {
    const auto [x, y, width, height] = kernels::boxOf(*runs_, height_);
    return {asPoint({x, y, 0}), asPoint({width, height, 1})};
}

} // namespace voxcaliper
