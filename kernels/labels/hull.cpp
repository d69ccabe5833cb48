#include "kernels/labels/hull.h"

#include <algorithm>
#include <ranges>

namespace voxcaliper::kernels {

namespace hull {
namespace {

Voxel minus(const Voxel& a, const Voxel& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// Positive where the way from a over b to c turns left, seen along the axis.
Index turnOf(const Voxel& a, const Voxel& b, const Voxel& c, int axis) {
    const Voxel first = minus(b, a);
    const Voxel second = minus(c, a);
    return first[(axis + 1) % 3] * second[(axis + 2) % 3] -
           first[(axis + 2) % 3] * second[(axis + 1) % 3];
}

/// The divisor is positive.
Index flooredRatio(Index value, Index divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

struct Face {
    std::array<Voxel, 3> corners;
    /// It points outwards.
    Voxel normal;
    /// The points that it sees, and that no earlier face has claimed.
    std::vector<Voxel> beyond;

    Face(const Voxel& a, const Voxel& b, const Voxel& c)
        : corners{a, b, c}, normal{turnOf(a, b, c, 0), turnOf(a, b, c, 1), turnOf(a, b, c, 2)} {}

    Index heightOf(const Voxel& point) const {
        const Voxel from = minus(point, corners[0]);
        return normal[0] * from[0] + normal[1] * from[1] + normal[2] * from[2];
    }
};

void handOut(const std::vector<Voxel>& points, std::vector<Face>& faces, std::size_t first) {
    for (const Voxel& point : points) {
        const auto seen = std::find_if(faces.begin() + static_cast<Index>(first), faces.end(),
                                       [&](const Face& face) { return face.heightOf(point) > 0; });
        if (seen != faces.end()) {
            seen->beyond.push_back(point);
        }
    }
}

/// Quickhull (Barber et al., 1996). The first six points are the middles of one voxel's faces.
std::vector<Face> facesAround(const std::vector<Voxel>& points) {
    const Voxel& a = points[0];
    const Voxel& b = points[1];
    const Voxel& c = points[3];
    const Voxel& d = points[5];
    std::vector<Face> faces{{a, c, b}, {a, b, d}, {b, c, d}, {c, a, d}};
    handOut(points, faces, 0);
    std::vector<std::pair<Voxel, Voxel>> edges;
    std::vector<Voxel> freed;
    for (;;) {
        const auto open = std::ranges::find_if(
            faces | std::views::reverse, [](const Face& face) { return !face.beyond.empty(); });
        if (open == faces.rend()) {
            return faces;
        }
        const Voxel apex = std::ranges::max(
            open->beyond, {}, [&](const Voxel& point) { return open->heightOf(point); });
        edges.clear();
        freed.clear();
        for (std::size_t i = faces.size(); i-- > 0;) {
            if (faces[i].heightOf(apex) > 0) {
                for (int corner = 0; corner < 3; ++corner) {
                    edges.emplace_back(faces[i].corners[corner],
                                       faces[i].corners[(corner + 1) % 3]);
                }
                freed.insert(freed.end(), faces[i].beyond.begin(), faces[i].beyond.end());
                std::swap(faces[i], faces.back());
                faces.pop_back();
            }
        }
        const std::size_t first = faces.size();
        for (const auto& [from, to] : edges) {
            if (std::ranges::find(edges, std::pair(to, from)) == edges.end()) {
                faces.emplace_back(from, to, apex);
            }
        }
        handOut(freed, faces, first);
    }
}

/// The first and last voxel of each row along x. Points count half voxels.
class Rows {
public:
    explicit Rows(const std::vector<Voxel>& voxels) : low_(voxels.front()) {
        Voxel high = low_;
        for (const Voxel& voxel : voxels) {
            for (const int axis : {1, 2}) {
                low_[axis] = std::min(low_[axis], voxel[axis]);
                high[axis] = std::max(high[axis], voxel[axis]);
            }
        }
        height_ = high[1] - low_[1] + 1;
        ends_.resize(height_ * (high[2] - low_[2] + 1), {0, -1});
    }

    /// Ends the row where it leaves the side of a plane through `point`.
    void bound(Index y, Index z, const Voxel& point, const Voxel& normal) {
        const Index room =
            normal[0] * point[0] - normal[1] * (2 * y - point[1]) - normal[2] * (2 * z - point[2]);
        const Index steps = flooredRatio(room, 2 * std::abs(normal[0]));
        ends_[(z - low_[2]) * height_ + y - low_[1]][normal[0] > 0 ? 1 : 0] =
            normal[0] > 0 ? steps : -steps;
    }

    void bound(const Face& face) {
        const Voxel& a = face.corners[0];
        const Voxel& b = face.corners[1];
        const Voxel& c = face.corners[2];
        const Index side = face.normal[0] > 0 ? 1 : -1;
        for (Index z = -flooredRatio(-std::min({a[2], b[2], c[2]}), 2);
             2 * z <= std::max({a[2], b[2], c[2]}); ++z) {
            for (Index y = -flooredRatio(-std::min({a[1], b[1], c[1]}), 2);
                 2 * y <= std::max({a[1], b[1], c[1]}); ++y) {
                const Voxel at{0, 2 * y, 2 * z};
                if (side * turnOf(a, b, at, 0) >= 0 && side * turnOf(b, c, at, 0) >= 0 &&
                    side * turnOf(c, a, at, 0) >= 0) {
                    bound(y, z, a, face.normal);
                }
            }
        }
    }

    void bound(const Voxel& from, const Voxel& to) {
        for (Index y = -flooredRatio(-std::min(from[1], to[1]), 2);
             2 * y <= std::max(from[1], to[1]) && from[1] != to[1]; ++y) {
            bound(y, low_[2], from, {to[1] - from[1], from[0] - to[0], 0});
        }
    }

    Index voxels() const {
        Index count = 0;
        for (const auto& [first, last] : ends_) {
            count += std::max<Index>(last - first + 1, 0);
        }
        return count;
    }

private:
    Voxel low_;
    Index height_ = 0;
    std::vector<std::array<Index, 2>> ends_;
};

} // namespace
} // namespace hull

// Andrew's monotone chain.
std::vector<Voxel> hullInSlice(std::vector<Voxel> points, int across) {
    if (points.size() < 3) {
        return points;
    }
    std::ranges::sort(points);
    std::vector<Voxel> ring;
    const auto addSide = [&](const auto& inOrder) {
        const std::size_t start = ring.size();
        for (const Voxel& point : inOrder) {
            while (ring.size() >= start + 2 &&
                   hull::turnOf(ring[ring.size() - 2], ring.back(), point, across) <= 0) {
                ring.pop_back();
            }
            ring.push_back(point);
        }
        ring.pop_back();
    };
    addSide(points);
    addSide(points | std::views::reverse);
    return ring;
}

Index voxelsInHull(const std::vector<Voxel>& voxels, bool isVolume) {
    using namespace hull;
    std::vector<Voxel> points;
    for (const Voxel& voxel : voxels) {
        for (int face = 0; face < (isVolume ? 6 : 4); ++face) {
            points.push_back({2 * voxel[0], 2 * voxel[1], 2 * voxel[2]});
            points.back()[face / 2] += face % 2 == 0 ? -1 : 1;
        }
    }
    Rows rows(voxels);
    if (isVolume) {
        for (const Face& face : facesAround(points)) {
            if (face.normal[0] != 0) {
                rows.bound(face);
            }
        }
    } else {
        const std::vector<Voxel> ring = hullInSlice(std::move(points), 2);
        for (std::size_t i = 0; i < ring.size(); ++i) {
            rows.bound(ring[i], ring[(i + 1) % ring.size()]);
        }
    }
    return rows.voxels();
}

} // namespace voxcaliper::kernels
