#include "kernels/masks/polygons.h"

#include <cmath>
#include <set>
#include <utility>

namespace voxcaliper::kernels {

namespace {

/// The top or the bottom of a span: an edge one pixel wide. Tops have even places in their list,
/// and an outline follows them to the right and bottoms to the left.
struct Sill {
    Index x;
    Index y;
    /// What it is joined to at its left and right ends.
    std::array<std::size_t, 2> joined{};
    bool isTraced = false;
};

/// On the line between two columns, the sills of both pair up from the top. A bottom goes before a
/// top at the same height, which keeps apart the pixels that touch only at a corner.
void joinSills(std::vector<Sill>& sills) {
    std::vector<std::size_t> meeting;
    const auto order = [&](std::size_t i) { return 2 * sills[i].y + (i % 2 == 0 ? 1 : 0); };
    for (std::size_t left = 0, right = 0; left < sills.size();) {
        const Index line = left < right ? sills[left].x + 1 : sills[right].x;
        meeting.clear();
        for (std::size_t i = left; i < sills.size() && sills[i].x <= line; ++i) {
            meeting.push_back(i);
        }
        std::ranges::sort(meeting, {}, order);
        for (std::size_t i = 0; i < meeting.size(); ++i) {
            Sill& sill = sills[meeting[i]];
            sill.joined[sill.x < line ? 1 : 0] = meeting[i ^ 1];
        }
        left = std::exchange(right, left + meeting.size());
    }
}

double distanceToSegment(const Point& point, const Point& from, const Point& to) {
    const Point along{to[0] - from[0], to[1] - from[1]};
    const Point out{point[0] - from[0], point[1] - from[1]};
    const double square = along[0] * along[0] + along[1] * along[1];
    const double share =
        square > 0 ? std::clamp((out[0] * along[0] + out[1] * along[1]) / square, 0.0, 1.0) : 0;
    return std::hypot(out[0] - share * along[0], out[1] - share * along[1]);
}

/// Douglas and Peucker, 1973.
Ring simplifiedRing(const Ring& ring, double tolerance) {
    std::set<std::size_t> kept{0};
    std::vector<std::array<std::size_t, 3>> waiting{{0, ring.size(), 0}};
    while (!waiting.empty()) {
        const auto [first, last, depth] = waiting.back();
        waiting.pop_back();
        std::pair<double, std::size_t> farthest{0, first};
        for (std::size_t i = first + 1; i < last; ++i) {
            farthest = std::max(
                farthest, {distanceToSegment(ring[i], ring[first], ring[last % ring.size()]), i});
        }
        // The first two rounds always cut, so that an area remains.
        if (farthest.first > (depth < 2 ? 0 : tolerance)) {
            kept.insert(farthest.second);
            waiting.push_back({first, farthest.second, depth + 1});
            waiting.push_back({farthest.second, last, depth + 1});
        }
    }
    Ring fewer(kept.size());
    std::ranges::transform(kept, fewer.begin(), [&](std::size_t i) { return ring[i]; });
    return fewer.size() < 3 ? ring : fewer;
}

} // namespace

Outline outlineOf(const Runs& runs, Index height) {
    std::vector<Sill> sills;
    forEachSpan(runs, height, [&](Index x, Index top, Index end) {
        sills.insert(sills.end(), {{x, top}, {x, end}});
    });
    joinSills(sills);
    Outline outline;
    for (std::size_t first = 0; first < sills.size(); ++first) {
        if (sills[first].isTraced) {
            continue;
        }
        Ring& ring = (first % 2 == 0 ? outline.outer : outline.holes).emplace_back();
        for (std::size_t i = first; !std::exchange(sills[i].isTraced, true);) {
            const Sill& sill = sills[i];
            const int end = i % 2 == 0 ? 1 : 0;
            i = sill.joined[end];
            if (const auto x = static_cast<double>(sill.x + end); sills[i].y != sill.y) {
                ring.insert(ring.end(), {{x, static_cast<double>(sill.y)},
                                         {x, static_cast<double>(sills[i].y)}});
            }
        }
    }
    return outline;
}

Polygon exactPolygon(const Runs& runs, Index height) {
    Outline whole = outlineOf(runs, height);
    if (whole.holes.empty()) {
        return std::move(whole.outer);
    }
    // A cut along a hole's left side opens it.
    std::set<Index> cuts{std::numeric_limits<Index>::max()};
    for (const Ring& hole : whole.holes) {
        cuts.insert(static_cast<Index>(std::ranges::min(hole)[0]));
    }
    Polygon polygon;
    Runs strip;
    const auto finishStrip = [&] {
        std::ranges::move(outlineOf(std::exchange(strip, {}), height).outer,
                          std::back_inserter(polygon));
    };
    forEachSpan(runs, height, [&](Index x, Index top, Index end) {
        for (; x >= *cuts.begin(); cuts.erase(cuts.begin())) {
            finishStrip();
        }
        appendRun(strip, x * height + top, x * height + end);
    });
    finishStrip();
    return polygon;
}

Ring exactRing(const Runs& runs, Index height) {
    Outline outline = outlineOf(runs, height);
    Polygon& rings = outline.outer;
    if (rings.empty()) {
        return {};
    }
    std::ranges::move(outline.holes, std::back_inserter(rings));
    std::swap(rings.front(), *std::ranges::max_element(rings, {}, &Ring::size));
    const Ring& main = rings.front();
    std::vector<Ring> detours(main.size());
    for (std::size_t i = 1; i < rings.size(); ++i) {
        const Point start = rings[i].front();
        const auto nearest = std::ranges::min_element(main, {}, [&](const Point& point) {
            return std::abs(point[0] - start[0]) + std::abs(point[1] - start[1]);
        });
        Ring& detour = detours[nearest - main.begin()];
        detour.insert(detour.end(), rings[i].begin(), rings[i].end());
        detour.insert(detour.end(), {start, *nearest});
    }
    Ring joined;
    for (std::size_t i = 0; i < main.size(); ++i) {
        joined.push_back(main[i]);
        joined.insert(joined.end(), detours[i].begin(), detours[i].end());
    }
    return joined;
}

Polygon simplified(const Polygon& polygon, double tolerance) {
    Polygon fewer(polygon.size());
    std::ranges::transform(polygon, fewer.begin(),
                           [&](const Ring& ring) { return simplifiedRing(ring, tolerance); });
    return fewer;
}

} // namespace voxcaliper::kernels
