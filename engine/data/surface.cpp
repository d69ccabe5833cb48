#include "engine/data/surface.h"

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

/// Builds the surfaces of all labels of one layer at once.
class SurfaceBuilder {
public:
    explicit SurfaceBuilder(const Geometry& grid)
        : grid_(grid), isMirrored_(dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2]) < 0) {}

    /// `cube` is the voxel at its lowest corner. Cubes come slice by slice.
    void addCube(const Voxel& cube, int inside, Surface& surface) {
        static const auto cases = [] {
            std::array<std::vector<Loop>, 256> all;
            for (int i = 0; i < 256; ++i) {
                all.at(i) = loopsOf(i);
            }
            return all;
        }();
        if (std::exchange(slice_, cube[2]) != cube[2]) {
            std::erase_if(vertices_,
                          [&](const auto& entry) { return entry.first >> 41 <= cube[2]; });
        }
        for (const Loop& loop : cases.at(inside)) {
            addLoop(cube, inside, loop, surface);
        }
    }

private:
    void addLoop(const Voxel& cube, int inside, const Loop& loop, Surface& surface) {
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
            const Index edge =
                (from[2] + 1) << 40 | (from[1] + 1) << 21 | (from[0] + 1) << 2 | axis;
            const Index key = edge << 1 | (inside >> corner & 1);
            const auto [entry, isNew] = vertices_.try_emplace(key);
            ring.at(i) = entry->second = isNew ? addVertex(index, surface) : entry->second;
        }
        // A fan from a corner of a long loop could lie in a face, against the neighbour's.
        const bool isLong = count > 4;
        const std::int32_t hub = isLong ? addVertex(sum * (1.0 / count), surface) : ring[0];
        for (int i = isLong ? 0 : 1; i < (isLong ? count : count - 1); ++i) {
            const std::int32_t following = ring.at((i + 1) % count);
            surface.triangles.push_back(isMirrored_ ? std::array{hub, following, ring.at(i)}
                                                    : std::array{hub, ring.at(i), following});
        }
    }

    std::int32_t addVertex(const Vec3& index, Surface& surface) const {
        const auto [x, y, z] = grid_.positionOf(index);
        surface.vertices.push_back(
            {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
        return static_cast<std::int32_t>(surface.vertices.size() - 1);
    }

    const Geometry& grid_;
    bool isMirrored_;
    Index slice_ = 0;
    /// By edge and the end that is inside, for the slice in hand.
    std::unordered_map<Index, std::int32_t> vertices_;
};

using Corners = std::array<double, 8>;

/// Calls `visit(label, inside)` for each label that holds some of the corners, which are the bits.
void forEachLabelAt(const Corners& corners, const auto& visit) {
    for (int first = 0, seen = 0; seen != 255; ++first) {
        int inside = 0;
        for (int i = first; i < 8 && (seen >> first & 1) == 0; ++i) {
            inside |= corners[i] == corners[first] ? 1 << i : 0;
        }
        seen |= inside;
        if (inside != 0 && inside != 255 && corners[first] != 0) {
            visit(corners[first], inside);
        }
    }
}

/// Calls `visit(x, corners)` for the cubes between this row of voxels and the next ones.
template <class T>
void marchRow(const T* values, const Size3& size, Index y, Index z, const auto& visit) {
    std::array<const T*, 4> rows{};
    for (int i = 0; i < 4; ++i) {
        const Voxel start{0, y + i % 2, z + i / 2};
        if (start[1] >= 0 && start[1] < size[1] && start[2] >= 0 && start[2] < size[2]) {
            rows[i] = values + linearIndex(size, start);
        }
    }
    Corners corners{};
    for (Index x = 0; x <= size[0]; ++x) {
        bool isEven = true;
        for (std::size_t i = 0; i < 4; ++i) {
            corners[2 * i] =
                std::exchange(corners[2 * i + 1], rows[i] && x < size[0] ? rows[i][x] : 0);
            isEven &= corners[2 * i] == corners[0] && corners[2 * i + 1] == corners[0];
        }
        if (!isEven) {
            visit(x - 1, corners);
        }
    }
}

/// One pass for all labels, since a pass over each one's box is quadratic where they are scattered.
void marchLayer(const Image& labels, int layer, const Device& device,
                std::vector<Surface>& surfaces) {
    constexpr std::size_t mostTriangles = 50'000'000;
    std::unordered_map<double, Surface*> byLabel;
    std::size_t triangles = 0;
    for (Surface& surface : surfaces) {
        triangles += surface.triangles.size();
        if (surface.segment.layer == layer) {
            byLabel[static_cast<double>(surface.segment.label)] = &surface;
        }
    }
    const Size3& size = labels.geometry.size;
    const Pixels pixels = labels.channels[layer]->pixels(Device());
    SurfaceBuilder builder(labels.geometry);
    const Index rows = (size[1] + 1) * (size[2] + 1);
    for (Index row = 0; row < rows; ++row) {
        device.checkpoint(static_cast<double>(row) / static_cast<double>(rows));
        const Index y = row % (size[1] + 1) - 1;
        const Index z = row / (size[1] + 1) - 1;
        const auto addCube = [&](Index x, const Corners& corners) {
            forEachLabelAt(corners, [&](double label, int inside) {
                Surface& surface = *byLabel.at(label);
                triangles -= surface.triangles.size();
                builder.addCube({x, y, z}, inside, surface);
                triangles += surface.triangles.size();
            });
        };
        visitPixels(pixels, [&](const auto* values) { marchRow(values, size, y, z, addCube); });
        if (triangles > mostTriangles) {
            throw Error("The surfaces are past the limit of 50 million triangles.");
        }
    }
}

} // namespace

std::vector<Surface> surfacesOf(const Image& labels, const Device& device) {
    std::vector<Surface> surfaces;
    for (Region& region : regionsOf(labels, device.share(0, 0))) {
        if (region.voxels > 0) {
            surfaces.emplace_back(std::move(region.segment));
        }
    }
    const auto layers = static_cast<int>(labels.channels.size());
    for (int layer = 0; layer < layers; ++layer) {
        marchLayer(labels, layer, device.share(1.0 * layer / layers, (layer + 1.0) / layers),
                   surfaces);
    }
    if (surfaces.empty()) {
        throw Error("Every voxel is 0, so there is no surface.");
    }
    return surfaces;
}

} // namespace voxcaliper
