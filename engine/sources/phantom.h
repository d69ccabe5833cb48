#pragma once

#include "engine/data/image.h"
#include "engine/objects/round_objects.h"
#include "kernels/runtime/parallel.h"

/// What the samples are painted with.
namespace voxcaliper::phantom {

/// From -1 to 1, and the same for the same seed on every platform (SplitMix64's finaliser).
inline double noise(std::uint64_t seed) {
    seed = (seed + 1) * 0x9e3779b97f4a7c15U;
    seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9U;
    seed = (seed ^ seed >> 27) * 0x94d049bb133111ebU;
    return static_cast<double>((seed ^ seed >> 31) >> 11) * 0x1p-52 - 1;
}

/// About the depth inside a union of balls whose creases are rounded over `blend`.
inline double depthIn(const std::vector<Ball>& balls, const Vec3& point, double blend) {
    double depth = -infinity;
    for (const Ball& ball : balls) {
        const double own = ball.radius - length(point - ball.centre);
        const double overlap = std::max(0.0, blend - std::abs(own - depth));
        depth = std::max(own, depth) + overlap * overlap / (4 * blend);
    }
    return depth;
}

/// From 0 outside to 1 inside, over about `softness` either side of the surface.
inline double edge(double depth, double softness) {
    return 0.5 + 0.5 * depth / std::sqrt(softness * softness + depth * depth);
}

template <class T, class Shade>
Image paint(const Device& device, const Geometry& grid, double noiseLevel, const Shade& shade) {
    ImageDraft<T> draft(device, grid);
    T* values = draft.data();
    parallelFor(device, voxelCount(grid.size), 1, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Vec3 point = grid.positionOf(asPoint(voxelAt(grid.size, i)));
            const double grain = noiseLevel * (noise(2 * i) + noise(2 * i + 1));
            values[i] = static_cast<T>(std::lround(shade(point) + grain));
        }
    });
    return std::move(draft).finish(Content::Intensity);
}

} // namespace voxcaliper::phantom
