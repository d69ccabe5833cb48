#include "engine/surface.h"

#include "kernels/runtime/error.h"

#include <unordered_map>
#include <utility>

namespace voxcaliper {

namespace {

/// A cube's edge as its lower corner, whose bits are x, y and z, and its axis.
using Edge = std::pair<int, int>;
using Loop = std::vector<Edge>;

Edge edgeBetween(int corner, int other) {
    return {corner & other, (corner ^ other) / 2};
}

/// Where the surface cuts a cube whose inside corners are the bits of `inside`. On each face a cut
/// leads around every stretch of inside corners, so neighbouring cubes agree.
std::vector<Loop> loopsOf(int inside) {
    std::map<Edge, Edge> next;
    for (int face = 0; face < 6; ++face) {
        const int axis = face / 2;
        const int base = face % 2 << axis;
        int u = 1 << (axis + 1) % 3;
        int v = 1 << (axis + 2) % 3;
        if (base == 0) {
            std::swap(u, v);
        }
        const std::array ring{base, base | u, base | u | v, base | v};
        const auto isInside = [&](int i) { return (inside >> ring.at(i % 4) & 1) != 0; };
        for (int i = 0; i < 4; ++i) {
            if (!isInside(i) && isInside(i + 1)) {
                int last = i + 1;
                while (isInside(last + 1)) {
                    ++last;
                }
                next[edgeBetween(ring.at(i), ring.at((i + 1) % 4))] =
                    edgeBetween(ring.at(last % 4), ring.at((last + 1) % 4));
            }
        }
    }
    std::vector<Loop> loops;
    while (!next.empty()) {
        Loop& loop = loops.emplace_back();
        for (auto cut = next.extract(next.begin()); cut; cut = next.extract(cut.mapped())) {
            loop.push_back(cut.key());
        }
    }
    return loops;
}

class SurfaceBuilder {
public:
    SurfaceBuilder(const Geometry& grid, Surface& surface)
        : grid_(grid), surface_(surface),
          isMirrored_(dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2]) < 0) {}

    /// `cube` is the voxel at its lowest corner. Cubes come slice by slice.
    void addCube(const Voxel& cube, int inside) {
        static const auto cases = [] {
            std::array<std::vector<Loop>, 256> all;
            for (int i = 0; i < 256; ++i) {
                all.at(i) = loopsOf(i);
            }
            return all;
        }();
        if (std::exchange(slice_, cube[2]) != cube[2]) {
            std::erase_if(vertices_,
                          [&](const auto& entry) { return entry.first >> 40 <= cube[2]; });
        }
        for (const Loop& loop : cases.at(inside)) {
            addLoop(cube, loop);
        }
    }

private:
    void addLoop(const Voxel& cube, const Loop& loop) {
        std::array<std::int32_t, 12> ring{};
        Vec3 sum{};
        const auto count = static_cast<int>(loop.size());
        for (int i = 0; i < count; ++i) {
            const auto [corner, axis] = loop[i];
            const Voxel from{cube[0] + (corner & 1), cube[1] + (corner >> 1 & 1),
                             cube[2] + (corner >> 2)};
            Vec3 index = asPoint(from);
            index.at(axis) += 0.5;
            sum = sum + index;
            const Index key = (from[2] + 1) << 40 | (from[1] + 1) << 21 | (from[0] + 1) << 2 | axis;
            const auto [entry, isNew] = vertices_.try_emplace(key);
            ring.at(i) = entry->second = isNew ? addVertex(index) : entry->second;
        }
        // A fan from a corner of a long loop could lie in a face, against the neighbour's.
        const bool isLong = count > 4;
        const std::int32_t hub = isLong ? addVertex(sum * (1.0 / count)) : ring[0];
        for (int i = isLong ? 0 : 1; i < (isLong ? count : count - 1); ++i) {
            const std::int32_t following = ring.at((i + 1) % count);
            surface_.triangles.push_back(isMirrored_ ? std::array{hub, following, ring.at(i)}
                                                     : std::array{hub, ring.at(i), following});
        }
    }

    std::int32_t addVertex(const Vec3& index) {
        const auto [x, y, z] = grid_.positionOf(index);
        surface_.vertices.push_back(
            {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
        return static_cast<std::int32_t>(surface_.vertices.size() - 1);
    }

    const Geometry& grid_;
    Surface& surface_;
    bool isMirrored_;
    Index slice_ = 0;
    /// By edge, for the slice in hand.
    std::unordered_map<Index, std::int32_t> vertices_;
};

template <class T>
void marchSlice(const T* values, const Size3& size, const Region& region, Index z,
                SurfaceBuilder& builder) {
    for (Index y = region.low[1] - 1; y <= region.high[1]; ++y) {
        std::array<const T*, 4> rows{};
        for (int i = 0; i < 4; ++i) {
            const Voxel start{0, y + i % 2, z + i / 2};
            if (start[1] >= 0 && start[1] < size[1] && start[2] >= 0 && start[2] < size[2]) {
                rows[i] = values + linearIndex(size, start);
            }
        }
        int inside = 0;
        for (Index x = region.low[0]; x <= region.high[0] + 1; ++x) {
            inside = inside >> 1 & 0b01010101;
            for (int i = 0; i < 4 && x < size[0]; ++i) {
                const bool isIn =
                    rows[i] && static_cast<double>(rows[i][x]) == region.segment.label;
                inside |= isIn ? 2 << 2 * i : 0;
            }
            if (inside != 0 && inside != 255) {
                builder.addCube({x - 1, y, z}, inside);
            }
        }
    }
}

} // namespace

std::vector<Surface> surfacesOf(const Image& labels, const Device& device) {
    constexpr std::size_t mostTriangles = 50'000'000;
    const std::vector<Region> regions = regionsOf(labels, device.share(0, 0));
    std::vector<Surface> surfaces;
    std::size_t triangles = 0;
    for (const Region& region : regions) {
        if (region.voxels == 0) {
            continue;
        }
        const double share =
            static_cast<double>(surfaces.size()) / static_cast<double>(regions.size());
        Surface& surface = surfaces.emplace_back(region.segment);
        SurfaceBuilder builder(labels.geometry, surface);
        const Pixels pixels = labels.channels[region.segment.layer]->pixels(Device());
        for (Index z = region.low[2] - 1; z <= region.high[2]; ++z) {
            device.checkpoint(share);
            visitPixels(pixels, [&](const auto* values) {
                marchSlice(values, labels.geometry.size, region, z, builder);
            });
            if (triangles + surface.triangles.size() > mostTriangles) {
                throw Error("The surfaces are past the limit of 50 million triangles.");
            }
        }
        triangles += surface.triangles.size();
    }
    if (surfaces.empty()) {
        throw Error("Every voxel is 0, so there is no surface.");
    }
    return surfaces;
}

} // namespace voxcaliper
