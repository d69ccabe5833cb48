#include "kernels/thickness/thickness.h"

#include "kernels/distance/distance.h"
#include "kernels/distance/weights.h"
#include "kernels/histogram/histogram.h"
#include "kernels/runtime/voxel_loops.cuh"

// Painting every sphere would cost their volumes. Each voxel instead searches a pyramid of the
// largest radii, and passes over any cell whose spheres are too small to matter or to reach it.
namespace voxcaliper::kernels {

namespace spheres {
namespace {

constexpr const char* activity = "measuring thickness";
constexpr int mostLevels = 17;

/// The largest radius in each cube of 2^level voxels a side.
struct Level {
    const float* radii;
    Place size;

    HOST_DEVICE Index indexOf(const Place& cell) const {
        return (Index{cell[2]} * size[1] + cell[1]) * size[0] + cell[0];
    }
};

struct Coarsen {
    Level finer;
    float* radii;

    HOST_DEVICE void operator()(const Place& cell, Index i) const {
        float largest = 0;
        for (int child = 0; child < 8; ++child) {
            Place at{};
            for (int axis = 0; axis < 3; ++axis) {
                at[axis] = std::min(2 * cell[axis] + (child >> axis & 1), finer.size[axis] - 1);
            }
            largest = std::max(largest, finer.radii[finer.indexOf(at)]);
        }
        radii[i] = largest;
    }
};

struct Search {
    /// Floats decide unless they come this near to a tie.
    static constexpr float doubt = 1e-5F;

    const Level* levels;
    int top;
    /// How many voxels the largest sphere reaches. A cell of the top level is twice as wide.
    Place reach;
    std::array<float, 3> spacing;
    std::array<std::int64_t, 3> weights;
    const std::int64_t* keys;
    float* thickness;

    struct Cell {
        std::array<std::uint16_t, 3> at;
        std::uint16_t level;
        float radius;
    };

    struct Waiting {
        Cell cells[7 * mostLevels + 1];
        int count = 0;
    };

    struct Sphere {
        Place centre;
        float radius;
    };

    HOST_DEVICE float squaredGap(int from, int cell, int level, int axis) const {
        const int first = cell << level;
        const int voxels = std::max(std::max(first - from, from - (first + (1 << level) - 1)), 0);
        const float gap = static_cast<float>(voxels) * spacing[axis];
        return gap * gap;
    }

    HOST_DEVICE bool holds(const Sphere& sphere, const Place& voxel, float square) const {
        const float limit = sphere.radius * sphere.radius;
        if (square < limit * (1 - doubt) || square > limit * (1 + doubt)) {
            return square < limit;
        }
        std::int64_t key = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t step = voxel[axis] - sphere.centre[axis];
            key += weights[axis] * step * step;
        }
        return key < keys[levels[0].indexOf(sphere.centre)];
    }

    /// Looks at the eight cells from `first` on. Of those that must wait, the largest goes on top.
    HOST_DEVICE void open(const Place& voxel, const Place& first, int level, Sphere& best,
                          Waiting& waiting) const {
        const Level own = levels[level];
        float gaps[3][2];
        for (int axis = 0; axis < 3; ++axis) {
            gaps[axis][0] = squaredGap(voxel[axis], first[axis], level, axis);
            gaps[axis][1] = squaredGap(voxel[axis], first[axis] + 1, level, axis);
        }
        const int bottom = waiting.count;
        for (int child = 0; child < 8; ++child) {
            const Place at{first[0] + (child & 1), first[1] + (child >> 1 & 1),
                           first[2] + (child >> 2)};
            if (at[0] >= own.size[0] || at[1] >= own.size[1] || at[2] >= own.size[2]) {
                continue;
            }
            const float radius = own.radii[own.indexOf(at)];
            const float square = gaps[0][child & 1] + gaps[1][child >> 1 & 1] + gaps[2][child >> 2];
            if (radius <= best.radius || square > radius * radius * (1 + doubt)) {
                continue;
            }
            if (level == 0) {
                best = holds({at, radius}, voxel, square) ? Sphere{at, radius} : best;
                continue;
            }
            int place = waiting.count++;
            for (; place > bottom && waiting.cells[place - 1].radius > radius; --place) {
                waiting.cells[place] = waiting.cells[place - 1];
            }
            waiting.cells[place] = {{static_cast<std::uint16_t>(at[0]),
                                     static_cast<std::uint16_t>(at[1]),
                                     static_cast<std::uint16_t>(at[2])},
                                    static_cast<std::uint16_t>(level),
                                    radius};
        }
    }

    HOST_DEVICE void improve(const Place& voxel, Sphere& best) const {
        Waiting waiting;
        Place first{};
        for (int axis = 0; axis < 3; ++axis) {
            first[axis] = std::max(voxel[axis] - reach[axis], 0) >> top;
        }
        for (int level = top;;) {
            open(voxel, first, level, best, waiting);
            while (waiting.count > 0 && waiting.cells[waiting.count - 1].radius <= best.radius) {
                --waiting.count;
            }
            if (waiting.count == 0) {
                return;
            }
            const Cell next = waiting.cells[--waiting.count];
            first = {2 * next.at[0], 2 * next.at[1], 2 * next.at[2]};
            level = next.level - 1;
        }
    }

    /// The sphere of the voxel before is often this one's too.
    HOST_DEVICE void operator()(Strand strand) const {
        Sphere best{};
        strand.each([&](const Place& voxel, Index i) {
            const float own = levels[0].radii[i];
            if (own > 0 && own < std::numeric_limits<float>::infinity()) {
                float square = 0;
                for (int axis = 0; axis < 3; ++axis) {
                    square += squaredGap(voxel[axis], best.centre[axis], 0, axis);
                }
                best = best.radius > own && holds(best, voxel, square) ? best : Sphere{voxel, own};
                improve(voxel, best);
            } else {
                best = {voxel, own};
            }
            thickness[i] = 2 * best.radius;
        });
    }
};

} // namespace
} // namespace spheres

void localThickness(const Device& device, const std::uint8_t* mask, const Size3& size,
                    const Vec3& spacing, bool invert, float* thickness) {
    using namespace spheres;
    const Index count = voxelCount(size);
    std::vector<Buffer> radii{device.allocate<float>(count)};
    const Buffer keys = device.allocate<std::int64_t>(count);
    distanceTransform(device.share(0, 0.1), mask, size, spacing, {.invert = invert},
                      {.distance = radii[0].data<float>(), .keys = keys.data<std::int64_t>()});
    const Device between = device.share(0.1, 0.1);
    const double largest =
        std::max(0.0, statistics(between, {radii[0].data(), PixelType::Float32, count}).maximum);

    Search search{.weights = distance::integerWeights(size, spacing).perAxis,
                  .keys = keys.data<std::int64_t>(),
                  .thickness = thickness};
    std::vector<Level> levels{{radii[0].data<float>()}};
    for (int axis = 0; axis < 3; ++axis) {
        levels[0].size[axis] = static_cast<int>(size[axis]);
        search.spacing[axis] = static_cast<float>(spacing[axis]);
        search.reach[axis] = static_cast<int>(
            std::min(largest / spacing[axis] + 1, static_cast<double>(size[axis] - 1)));
        while (Index{1} << search.top < std::min(Index{2} * search.reach[axis], size[axis])) {
            ++search.top;
        }
    }
    while (std::ssize(levels) <= search.top) {
        const Level finer = levels.back();
        const Place cells{(finer.size[0] + 1) / 2, (finer.size[1] + 1) / 2,
                          (finer.size[2] + 1) / 2};
        const Size3 shape{cells[0], cells[1], cells[2]};
        auto* coarser = radii.emplace_back(device.allocate<float>(voxelCount(shape))).data<float>();
        forEachVoxel(between, activity, shape, Coarsen{finer, coarser}, 8);
        levels.push_back({coarser, cells});
    }
    const Buffer uploaded = device.upload(levels);
    search.levels = uploaded.data<Level>();
    constexpr int rowsOnCard = 8;
    constexpr Index voxelsEach = 32;
    forEachStrand(device.share(0.1, 1), activity, size, rowsOnCard, search, voxelsEach);
}

} // namespace voxcaliper::kernels
