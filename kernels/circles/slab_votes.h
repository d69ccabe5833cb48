#pragma once

#include "kernels/circles/votes.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::kernels::hough {

// The compiler vectorises these loops once for each of the processors that Highway's serve.
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FOR_EACH_PROCESSOR
#else
#define FOR_EACH_PROCESSOR                                                                         \
    [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif

/// Rays side by side, as vectors take them.
struct RayRun {
    static constexpr int capacity = 256;

    int size = 0;
    std::int32_t start[3][capacity]{};
    std::int32_t step[3][capacity]{};
    std::int32_t count[capacity]{};

    /// As `VoteGrid::follow` for each, in the layers of the last axis from `first` to before `end`.
    /// Those must have under 2^32 cells.
    template <int D>
    void vote(const VoteGrid& grid, int first, int end) const;
};

template <int D, class RayOf>
FOR_EACH_PROCESSOR void gatherRays(const RayOf rayOf, Index first, int size,
                                   RayRun* __restrict run) {
    run->size = size;
    for (int i = 0; i < size; ++i) {
        const Ray ray = rayOf(first + i);
        for (int axis = 0; axis < D; ++axis) {
            run->start[axis][i] = ray.start[axis];
            run->step[axis][i] = ray.step[axis];
        }
        run->count[i] = ray.count;
    }
}

/// The cells that some rays reach along one axis.
struct Span {
    int first = std::numeric_limits<int>::max();
    int last = std::numeric_limits<int>::min();

    int width() const { return last - first + 1; }
};

template <int Axis, class RayOf>
FOR_EACH_PROCESSOR Span spanOf(const RayOf rayOf, Index first, int size) {
    Span span;
    for (int i = 0; i < size; ++i) {
        const Ray ray = rayOf(first + i);
        const int length = (ray.count - 1) * ray.step[Axis];
        span.first = std::min(span.first, ray.start[Axis] + (length < 0 ? length : 0));
        span.last = std::max(span.last, ray.start[Axis] + (length > 0 ? length : 0));
    }
    return {span.first >> cellBits, span.last >> cellBits};
}

/// Voting on the CPU. A thread takes a slab of the grid and the rays that reach it, so none needs
/// atomics. Rays come roughly in the order of their rows, so most runs of them miss a slab.
template <int D, class RayOf>
struct SlabVotes {
    static constexpr int across = D - 1;
    static constexpr Index runLength = RayRun::capacity;
    static constexpr Index voxelsEachRay = 16;

    RayOf rayOf;
    Index count;
    VoteGrid grid;

    int sizeOf(Index run) const {
        return static_cast<int>(std::min(runLength, count - run * runLength));
    }

    void run(const Device& device) const {
        std::vector<Span> spans(divideRoundingUp(count, runLength));
        const auto measure = [&](Index begin, Index end) {
            for (Index run = begin; run < end; ++run) {
                spans[run] = spanOf<across>(rayOf, run * runLength, sizeOf(run));
            }
        };
        parallelFor(device.share(0, 0.1), std::ssize(spans), runLength, measure);

        const Index mostLayers = (Index{1} << 32) / (grid.cells() / grid.size[across] + 1);
        const auto thickness = static_cast<int>(std::min<Index>(thicknessFor(spans), mostLayers));
        const Index slabs = divideRoundingUp(grid.size[across], thickness);
        const auto vote = [&](Index begin, Index end) {
            for (auto slab = static_cast<int>(begin); slab < end; ++slab) {
                voteInSlab(slab * thickness, std::min((slab + 1) * thickness, grid.size[across]),
                           spans);
            }
        };
        parallelFor(device.share(0.1, 1), slabs, (grid.cells() + voxelsEachRay * count) / slabs,
                    vote);
    }

    /// Thin slabs stay in the cache, but a ray is looked at once for each that its run reaches.
    int thicknessFor(std::vector<Span> spans) const {
        const auto oneEach = static_cast<int>(divideRoundingUp(grid.size[across], threadCount()));
        if (spans.empty()) {
            return oneEach;
        }
        const auto middle = spans.begin() + std::ssize(spans) / 2;
        std::ranges::nth_element(spans, middle, {}, &Span::width);
        return std::min(2 * middle->width(), oneEach);
    }

    void voteInSlab(int first, int end, const std::vector<Span>& spans) const {
        const Index layer = grid.cells() / grid.size[across];
        std::fill(grid.votes + first * layer, grid.votes + end * layer, 0);
        RayRun rays;
        for (Index run = 0; run < std::ssize(spans); ++run) {
            if (spans[run].last >= first && spans[run].first < end) {
                gatherRays<D>(rayOf, run * runLength, sizeOf(run), &rays);
                rays.vote<D>(grid, first, end);
            }
        }
    }
};

} // namespace voxcaliper::kernels::hough
