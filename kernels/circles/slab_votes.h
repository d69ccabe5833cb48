#pragma once

#include "kernels/circles/votes.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::kernels::hough {

/// Voting on the CPU. A thread takes a slab of the grid and the rays that reach it, so none needs
/// atomics. Rays come roughly in the order of their rows, so most runs of them miss a slab.
template <int D, class RayOf>
struct SlabVotes {
    static constexpr int across = D - 1;
    static constexpr Index runLength = 256;
    static constexpr Index voxelsEachRay = 16;

    /// The cells that some rays reach along one axis.
    struct Span {
        int first = std::numeric_limits<int>::max();
        int last = std::numeric_limits<int>::min();

        void add(const Ray& ray, int axis) {
            const int from = ray.start[axis] >> cellBits;
            const int to = (ray.start[axis] + (ray.count - 1) * ray.step[axis]) >> cellBits;
            first = std::min({first, from, to});
            last = std::max({last, from, to});
        }
        int width() const { return last - first + 1; }
    };

    RayOf rayOf;
    Index count;
    VoteGrid grid;

    void run(const Device& device) const {
        std::vector<Span> spans(divideRoundingUp(count, runLength));
        const auto measure = [&](Index begin, Index end) {
            for (Index i = begin * runLength; i < std::min(count, end * runLength); ++i) {
                spans[i / runLength].add(rayOf(i), across);
            }
        };
        parallelFor(device.share(0, 0.1), std::ssize(spans), runLength, measure);

        const int thickness = thicknessFor(spans);
        const Index slabs = divideRoundingUp(grid.size[across], thickness);
        const auto vote = [&](Index begin, Index end) {
            const SlabVotes local = *this; // No vote can alias a copy.
            for (auto slab = static_cast<int>(begin); slab < end; ++slab) {
                local.voteInSlab(slab * thickness, (slab + 1) * thickness, spans);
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
        Place low{};
        Place high = grid.size;
        low[across] = first;
        high[across] = std::min(end, high[across]);
        const Index layer = grid.cells() / grid.size[across];
        std::fill(grid.votes + first * layer, grid.votes + high[across] * layer, 0);
        for (Index run = 0; run < std::ssize(spans); ++run) {
            if (spans[run].last < first || spans[run].first >= end) {
                continue;
            }
            for (Index i = run * runLength; i < std::min(count, (run + 1) * runLength); ++i) {
                voteAlong(rayOf(i), low, high);
            }
        }
    }

    void voteAlong(const Ray& ray, const Place& low, const Place& high) const {
        const auto add = [](std::uint32_t* votes) { ++*votes; };
        bool isInside = true;
        for (int axis = 0; axis < D; ++axis) {
            Span span;
            span.add(ray, axis);
            if (span.last < low[axis] || span.first >= high[axis]) {
                return;
            }
            isInside &= span.first >= low[axis] && span.last < high[axis];
        }
        if (isInside) {
            grid.follow<D, false>(ray, low, high, add);
        } else {
            grid.follow<D>(ray, low, high, add);
        }
    }
};

} // namespace voxcaliper::kernels::hough
