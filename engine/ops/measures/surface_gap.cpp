#include "engine/ops/measures/surface_gap.h"

#include "engine/data/grids.h"
#include "engine/objects/nearest.h"
#include "engine/registration/transform.h"
#include "kernels/labels/measure.h"
#include "kernels/mesh/mesh.h"

namespace voxcaliper {

namespace surface_gap {
namespace {

struct Surface {
    std::vector<Vec3> places;
    /// Outwards, and 1 long.
    std::vector<Vec3> normals;
};

/// The voxels of a grid within `reach` of a box, and enough more that the cut bends no surface.
Geometry partAround(const Geometry& grid, const Geometry& box, double reach, bool masksEnd) {
    constexpr double unbent = 6;
    const auto [least, most] = boundsThrough(box, Affine::placing(grid).inverse());
    const double beyond = masksEnd ? 1 : 0;
    Voxel low{};
    Voxel high{};
    for (int axis = 0; axis < 3; ++axis) {
        const double more = reach / grid.spacing[axis] + unbent;
        const auto within = [&](double index) {
            return std::llround(
                std::clamp(index, -beyond, static_cast<double>(grid.size[axis] - 1) + beyond));
        };
        low[axis] = within(least[axis] - more);
        high[axis] = within(most[axis] + more);
    }
    return partOf(grid, low, high);
}

/// Of a part of a mask, without its cuts. With `only`, just over the voxels that this marks.
Surface surfaceOf(const Device& device, const Image& part, const std::uint8_t* only) {
    const Geometry& grid = part.geometry;
    const auto mesh =
        kernels::meshOf(device, part.pixels(device), grid.size, {.spacing = grid.spacing});
    Surface surface;
    if (!mesh || mesh->parts.empty()) {
        return surface;
    }
    for (const kernels::MeshVertex& vertex : device.download<kernels::MeshVertex>(mesh->vertices)) {
        bool counts = only == nullptr || only[vertex.voxel] != 0;
        Vec3 normal{};
        for (int axis = 0; axis < 3; ++axis) {
            counts = counts && vertex.place[axis] > -0.5F &&
                     vertex.place[axis] < static_cast<float>(grid.size[axis]) - 0.5F;
            normal = normal + grid.axes[axis] * (vertex.normal[axis] / 127.0);
        }
        if (counts) {
            surface.places.push_back(
                grid.positionOf({vertex.place[0], vertex.place[1], vertex.place[2]}));
            surface.normals.push_back(normal);
        }
    }
    return surface;
}

/// The surfaces keep ripples of the voxels, whose deepest would set the least gap. So gaps are
/// averaged, but that gains no more than a ripple's depth, since a dent may be real.
double leastWithoutRipples(const std::vector<Vec3>& places, const std::vector<double>& gaps,
                           double voxel, double radius) {
    constexpr std::size_t mostNeighbours = 400;
    // The ripples are as wide as the terraces on a ball, and more would flatten a small one.
    const double width = std::min(3.5 * voxel, 1.1 * std::sqrt(radius * voxel));
    const PointTree tree(places);
    double least = std::ranges::min(gaps) + 0.6 * voxel;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (gaps[i] < least) {
            const auto around = tree.nearestTo(places[i], mostNeighbours, width);
            double sum = 0;
            for (const PointTree::Neighbour& neighbour : around) {
                sum += gaps[neighbour.place];
            }
            least = std::min(least, sum / static_cast<double>(around.size()));
        }
    }
    return least;
}

} // namespace
} // namespace surface_gap

double leastSurfaceGap(const Device& device, const Image& target, const Image& near,
                       const Image& zone, double reach, bool masksEnd) {
    using namespace surface_gap;
    // The gap varies smoothly, so that more places would not change its least.
    constexpr std::size_t mostPlaces = 4000;
    if (voxelsIn(device, near) == 0) {
        return NAN;
    }
    const kernels::Extent extent =
        kernels::extentsOf(device, {near.pixels(device), near.geometry.size, 1}).at(1);
    const Geometry box = partOf(near.geometry, extent.low, extent.high);
    const Geometry ownPart = partAround(target.geometry, box, 0, masksEnd);
    const Image marked = onGrid(device, near, ownPart);
    const Surface inner =
        surfaceOf(device, onGrid(device, target, ownPart), maskData(device.cpu(), marked));
    const Geometry zonePart = partAround(inUnitOf(zone.geometry, box), box, reach, masksEnd);
    const Surface outer = surfaceOf(device, onGrid(device, zone, zonePart), nullptr);
    if (inner.places.empty() || outer.places.empty()) {
        return NAN;
    }
    const PointTree tree(outer.places);
    std::vector<Vec3> places;
    std::vector<double> gaps;
    for (std::size_t i = 0; i < inner.places.size(); i += 1 + inner.places.size() / mostPlaces) {
        const std::size_t nearest = tree.nearestTo(inner.places[i], 1).front().place;
        const Vec3 offset = outer.places[nearest] - inner.places[i];
        const double across = dot(offset, outer.normals[nearest]);
        // Close by, the way to the nearest vertex runs partly along the surface.
        gaps.push_back(length(offset) < 2 * zonePart.finestSpacing()
                           ? across
                           : std::copysign(length(offset), across));
        places.push_back(inner.places[i]);
    }
    const double volume =
        static_cast<double>(voxelsIn(device, target)) * target.geometry.voxelVolume();
    return leastWithoutRipples(places, gaps,
                               std::max(box.coarsestSpacing(), zonePart.coarsestSpacing()),
                               0.62 * std::cbrt(volume));
}

} // namespace voxcaliper
