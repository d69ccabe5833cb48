#include "kernels/masks/polygons.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/value_range.h"

namespace voxcaliper::kernels {

void checkPolygon(const Polygon& polygon, const Size3& size) {
    constexpr double farthest = 1e7;
    constexpr Index mostCrossings = Index{1} << 24;
    Index crossings = 0;
    for (const Ring& ring : polygon) {
        if (ring.size() < 3) {
            throw Error("a polygon of fewer than three points");
        }
        if (!std::ranges::all_of(ring, [](const Point& point) {
                return std::abs(point[0]) <= farthest && std::abs(point[1]) <= farthest;
            })) {
            throw Error("a vertex past the limit of 10 million pixels from the origin");
        }
        for (std::size_t i = 0; i < ring.size(); ++i) {
            const PolygonEdge edge = edgeOf(ring, i, size[0]);
            crossings += edge.endColumn - edge.firstColumn;
        }
    }
    if (crossings > mostCrossings) {
        throw Error("edges past the limit of 16 million columns in all");
    }
}

Runs rasterize(const Polygon& polygon, const Size3& size) {
    std::vector<Runs> parts;
    std::vector<Index> crossings;
    for (const Ring& ring : polygon) {
        crossings.clear();
        for (std::size_t i = 0; i < ring.size(); ++i) {
            const PolygonEdge edge = edgeOf(ring, i, size[0]);
            for (int x = edge.firstColumn; x < edge.endColumn; ++x) {
                crossings.push_back(x * size[1] + edge.rowAt(x, static_cast<int>(size[1])));
            }
        }
        // They come in a few long ramps, which suit a merge sort.
        std::ranges::stable_sort(crossings);
        Runs& part = parts.emplace_back();
        part.reserve(crossings.size());
        for (std::size_t i = 0; i < crossings.size(); i += 2) {
            appendRun(part, crossings[i], crossings[i + 1]);
        }
    }
    // In pairs, so that thousands of rings do not take quadratic time.
    for (std::size_t apart = 1; apart < parts.size(); apart *= 2) {
        for (std::size_t i = 0; i + apart < parts.size(); i += 2 * apart) {
            parts[i] = combineRuns(parts[i], parts[i + apart], Combination::Union);
        }
    }
    return parts.empty() ? Runs() : std::move(parts.front());
}

std::array<Point, 2> extentOf(const Polygon& polygon) {
    std::array<Point, 2> extent{Point{infinity, infinity}, {-infinity, -infinity}};
    for (const Ring& ring : polygon) {
        for (const Point& point : ring) {
            for (int axis = 0; axis < 2; ++axis) {
                extent[0][axis] = std::min(extent[0][axis], point[axis]);
                extent[1][axis] = std::max(extent[1][axis], point[axis]);
            }
        }
    }
    return extent;
}

double areaOf(const Polygon& polygon) {
    double area = 0;
    for (const Ring& ring : polygon) {
        double twice = 0;
        for (std::size_t i = 0, before = ring.size() - 1; i < ring.size(); before = i++) {
            twice += ring[before][0] * ring[i][1] - ring[i][0] * ring[before][1];
        }
        area += std::abs(twice) / 2;
    }
    return area;
}

Runs boxRelativeMask(Polygon polygon, Index side) {
    const auto [low, high] = extentOf(polygon);
    for (Ring& ring : polygon) {
        for (Point& point : ring) {
            for (int axis = 0; axis < 2; ++axis) {
                point[axis] = (point[axis] - low[axis]) * static_cast<double>(side) /
                              std::max(high[axis] - low[axis], 1.0);
            }
        }
    }
    return rasterize(polygon, {side, side, 1});
}

} // namespace voxcaliper::kernels
