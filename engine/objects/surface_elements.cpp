#include "engine/objects/surface_elements.h"

#include <bit>
#include <span>

namespace voxcaliper {

namespace surface_elements {
namespace {

/// An edge of the cube, from a corner that is set to one that is not.
using Edge = std::array<unsigned, 2>;

/// In a cube, and between the voxels. Of the ways to span a loop with triangles, it takes the one
/// that is largest in a cube.
std::pair<double, double> areasOf(std::span<const Vec3> loop, const Vec3& spacing) {
    std::pair<double, double> best;
    for (std::size_t tip = 1; tip + 1 < loop.size(); ++tip) {
        const Vec3 normal = cross(loop[tip] - loop.front(), loop.back() - loop.front()) * 0.5;
        const Vec3 stretched{normal[0] * spacing[1] * spacing[2],
                             normal[1] * spacing[0] * spacing[2],
                             normal[2] * spacing[0] * spacing[1]};
        const auto before = areasOf(loop.first(tip + 1), spacing);
        const auto after = areasOf(loop.subspan(tip), spacing);
        best = std::max(best, {length(normal) + before.first + after.first,
                               length(stretched) + before.second + after.second});
    }
    return best;
}

/// The middles of the edges that leave a connected piece of corners, in order around it.
std::vector<Vec3> loopAround(unsigned piece) {
    std::vector<Edge> edges;
    for (unsigned i = 0; i < 24; ++i) {
        if (const Edge edge{i / 3, i / 3 ^ 1U << i % 3};
            (piece >> edge[0] & 1) != 0 && (piece >> edge[1] & 1) == 0) {
            edges.push_back(edge);
        }
    }
    std::vector<Vec3> loop;
    for (auto edge = edges.begin(); edge != edges.end(); ++edge) {
        const auto middleOn = [&](int axis) {
            return (((*edge)[0] >> axis & 1) + ((*edge)[1] >> axis & 1)) / 2.0;
        };
        loop.push_back({middleOn(0), middleOn(1), middleOn(2)});
        const auto sharesFace = [&](const Edge& other) {
            return std::popcount(((*edge)[0] ^ (*edge)[1]) | (other[0] ^ other[1]) |
                                 ((*edge)[0] ^ other[0])) == 2;
        };
        if (const auto next = std::find_if(edge + 1, edges.end(), sharesFace);
            next != edges.end()) {
            std::iter_swap(edge + 1, next);
        }
    }
    return loop;
}

} // namespace
} // namespace surface_elements

std::array<double, 256> surfaceElementsOf(const Geometry& grid) {
    using namespace surface_elements;
    const Vec3 spacing{grid.spacing[0], grid.spacing[1], grid.isVolume() ? grid.spacing[2] : 1};
    std::array<double, 256> areas{};
    for (unsigned code = 0; code < areas.size(); ++code) {
        // Each piece of the rarer kind of corner is cut off on its own.
        for (unsigned left = std::popcount(code) > 4 ? code ^ 255 : code; left != 0;) {
            unsigned piece = left & -left;
            for (int round = 0; round < 3; ++round) {
                piece |= ((piece & 0x55) << 1 | (piece & 0xaa) >> 1 | (piece & 0x33) << 2 |
                          (piece & 0xcc) >> 2 | piece << 4 | piece >> 4) &
                         left;
            }
            left &= ~piece;
            areas.at(code) += areasOf(loopAround(piece), spacing).second;
        }
    }
    return areas;
}

} // namespace voxcaliper
