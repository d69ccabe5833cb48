#pragma once

#include "kernels/superpixels/bass_sweep.cuh"

/// A whole sweep over a picture in one launch. A block takes its four phases on a copy of a tile,
/// and keeps the part that nothing beyond the tile can have reached by then.
namespace voxcaliper::kernels::regions::tiles {

constexpr int side = 64;
/// The parity of x changes once in a sweep, and that of y three times. These are even, so that a
/// tile's parities are the picture's.
constexpr int marginX = 4;
constexpr int marginY = 6;
constexpr int keptX = side - 2 * marginX;
constexpr int keptY = side - 2 * marginY;
constexpr int halves = side / 2;
#if __CUDA_ARCH__ == 750
constexpr int blocksAtOnce = 4; // Its multiprocessors hold 1,024 threads.
#else
constexpr int blocksAtOnce = 6;
#endif

/// A label, with `isStale` in its highest bit.
using State = Label;
constexpr int staleBit = 31;

struct Tile {
    Label labels[side * side];
    std::uint8_t isStale[side * side];
    std::uint16_t due[halves * halves];
    /// For each phase.
    unsigned dueCount[4];
};

/// All neighbours can be read: beyond the picture the tile holds 0, which is no region.
__device__ inline void takePhase(Sweep<2>& sweep, Tile& tile, int turn) {
    sweep.phase = phaseOf(turn, 2);
    const auto placeOf = [&](unsigned half) {
        return sweep.placeOf({sweep.corner[0] / 2 + static_cast<int>(half % halves),
                              sweep.corner[1] / 2 + static_cast<int>(half / halves), 0});
    };
    for (unsigned half = threadIdx.x; half < halves * halves; half += blockThreads) {
        const Place place = placeOf(half);
        const auto isWithin = [&](int axis) {
            return place[axis] >= max(sweep.corner[axis] + 1, 0) &&
                   place[axis] < min(sweep.corner[axis] + side - 1, sweep.size[axis]);
        };
        if (isWithin(0) && isWithin(1) && sweep.takeIfDue<true>(place)) {
            tile.due[atomicAdd(&tile.dueCount[turn], 1)] = half;
        }
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < tile.dueCount[turn]; i += blockThreads) {
        const Place place = placeOf(tile.due[i]);

        sweep.choose<true>(place, sweep.indexOf(place));
    }
    __syncthreads();
}

/// `marks` says which bits of a state to write.
static __global__ void __launch_bounds__(blockThreads, blocksAtOnce)
    sweepKernel(unsigned firstBlock, Sweep<2> sweep, const State* before, State* after,
                State marks) {
    Tile& tile = *sharedMemory<Tile>();
    const auto across = static_cast<unsigned>(divideRoundingUp(sweep.size[0], keptX));
    const unsigned block = firstBlock + blockIdx.x;
    sweep.corner = {static_cast<int>(block % across) * keptX - marginX,
                    static_cast<int>(block / across) * keptY - marginY, 0};
    sweep.held = {side, side, 1};
    sweep.labels = tile.labels;
    sweep.isStale = tile.isStale;
    const auto inPicture = [&](int i) {
        const int x = sweep.corner[0] + i % side;
        const int y = sweep.corner[1] + i / side;
        return x >= 0 && x < sweep.size[0] && y >= 0 && y < sweep.size[1] ? y * sweep.size[0] + x
                                                                          : -1;
    };
    if (threadIdx.x < 4) {
        tile.dueCount[threadIdx.x] = 0;
    }
    unrolled<side * side / blockThreads>([&](auto turn) {
        const auto i = static_cast<int>(turn * blockThreads + threadIdx.x);
        const State state = inPicture(i) >= 0 ? __ldg(before + inPicture(i)) : 0;
        tile.labels[i] = state & ~(1U << staleBit);
        tile.isStale[i] = state >> staleBit;
    });
    __syncthreads();
#pragma unroll 1
    for (int turn = 0; turn < 4; ++turn) {
        takePhase(sweep, tile, turn);
    }
    for (auto i = static_cast<int>(marginY * side + threadIdx.x); i < (marginY + keptY) * side;
         i += blockThreads) {
        if (i % side >= marginX && i % side < marginX + keptX && inPicture(i) >= 0) {
            after[inPicture(i)] = (tile.labels[i] | State{tile.isStale[i]} << staleBit) & marks;
        }
    }
}

/// Makes two or more sweeps, of which the first has new models.
inline void sweep(const Device& device, Sweep<2> element, int sweeps) {
    const Place& size = element.size;
    const Index count = Index{size[0]} * size[1];
    const std::array between{device.allocate<State>(count), device.allocate<State>(count)};
    const Index blocks = divideRoundingUp(size[0], keptX) * divideRoundingUp(size[1], keptY);
    const State* before = element.labels;
    for (int turn = 0; turn < sweeps; ++turn) {
        const bool isLast = turn + 1 == sweeps;
        State* after = isLast ? element.labels : between[turn % 2].data<State>();
        element.hasNewModels = turn == 0;
        launchInParts(device, activity, {blocks, blockThreads, sizeof(Tile)},
                      Index{8} * side * side, sweepKernel, element, before, after,
                      isLast ? ~(1U << staleBit) : ~0U);
        before = after;
    }
}

} // namespace voxcaliper::kernels::regions::tiles
