#pragma once

#include "kernels/circles/votes.h"
#include "kernels/runtime/each_processor.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::kernels::hough {

/// Rays side by side, as vectors take them.
struct RayRun {
    static constexpr int capacity = 256;

    int size = 0;
    std::int32_t start[3][capacity]{};
    std::int32_t step[3][capacity]{};
    std::int32_t count[capacity]{};

    /// As `VoteGrid::follow` for each, in a slab of under 2^32 cells: the grid's layers along its
    /// last axis, from `firstLayer` on.
    template <int D>
    void vote(const VoteGrid& slab, int firstLayer) const;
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

    /// Fills the grid.
    void run(const Device& device) const {
        forEachSlab(device, 0, [&](int first, int end, const std::vector<Span>& spans) {
            voteInSlab(grid.votes + first * cellsInLayer(), first, end, spans);
        });
    }

    /// Calls `visit(slab, firstLayer)` and stores no grid. Each layer off the grid's margin is off
    /// the margin of one slab, so slabs overlap.
    template <class Visit>
    void pass(const Device& device, int margin, const Visit& visit) const {
        forEachSlab(device, margin, [&](int first, int end, const std::vector<Span>& spans) {
            const Buffer votes = Device().allocate<std::uint32_t>((end - first) * cellsInLayer());
            voteInSlab(votes.data<std::uint32_t>(), first, end, spans);
            visit(slabAt(votes.data<std::uint32_t>(), end - first), first);
        });
    }

    Index cellsInLayer() const { return grid.cells() / grid.size[across]; }

    template <class Work>
    void forEachSlab(const Device& device, int margin, const Work& work) const {
        std::vector<Span> spans(divideRoundingUp(count, runLength));
        const auto measure = [&](Index begin, Index end) {
            for (Index run = begin; run < end; ++run) {
                spans[run] = spanOf<across>(rayOf, run * runLength, sizeOf(run));
            }
        };
        parallelFor(device.share(0, 0.1), std::ssize(spans), runLength, measure);

        const int layers = grid.size[across] - 2 * margin;
        const int thickness = std::max(thicknessFor(layers, spans), 2 * margin);
        const Index slabs = divideRoundingUp(layers, thickness);
        const auto vote = [&](Index begin, Index end) {
            for (auto slab = static_cast<int>(begin); slab < end; ++slab) {
                work(slab * thickness, std::min((slab + 1) * thickness, layers) + 2 * margin,
                     spans);
            }
        };
        parallelFor(device.share(0.1, 1), slabs, (grid.cells() + voxelsEachRay * count) / slabs,
                    vote);
    }

    /// Thin slabs stay in the cache, but a ray is looked at once for each that its run reaches.
    static int thicknessFor(int layers, std::vector<Span> spans) {
        const Index threads = threadCount();
        Index slabsEach = 1;
        if (!spans.empty()) {
            const auto middle = spans.begin() + std::ssize(spans) / 2;
            std::ranges::nth_element(spans, middle, {}, &Span::width);
            slabsEach = divideRoundingUp(layers, threads * 8 * middle->width());
        }
        return static_cast<int>(divideRoundingUp(layers, threads * slabsEach));
    }

    VoteGrid slabAt(std::uint32_t* votes, Index layers) const {
        VoteGrid slab{votes, grid.size};
        slab.size[across] = static_cast<int>(layers);
        return slab;
    }

    void voteInSlab(std::uint32_t* votes, int first, int end,
                    const std::vector<Span>& spans) const {
        const Index layer = cellsInLayer();
        const Index mostLayers = (Index{1} << 32) / (layer + 1);
        std::fill_n(votes, (end - first) * layer, 0);
        RayRun rays;
        for (Index run = 0; run < std::ssize(spans); ++run) {
            if (spans[run].last < first || spans[run].first >= end) {
                continue;
            }
            gatherRays<D>(rayOf, run * runLength, sizeOf(run), &rays);
            for (Index from = first; from < end; from += mostLayers) {
                rays.vote<D>(
                    slabAt(votes + (from - first) * layer, std::min(mostLayers, end - from)),
                    static_cast<int>(from));
            }
        }
    }
};

} // namespace voxcaliper::kernels::hough
