#pragma once

#include "kernels/circles/centres.h"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/launch.cuh"

/// Votes in a picture, a tile of cells to a block. Atomics in the GPU's main memory would take
/// several times as long, and a tile is searched for centres without ever being stored.
namespace voxcaliper::kernels::hough::tiles {

constexpr int binSide = 32;
constexpr int binRoom = binSide * binSide;
constexpr int margin = FindCentre<2>::margin;
constexpr int side = 104;
constexpr int innerSide = side - 2 * margin;
constexpr int threads = 512;

/// The edges by square of pixels.
struct Bins {
    const Edge<2>* edges;
    Place size;
    std::uint32_t* counts;
    std::uint32_t* members;

    HOST_DEVICE void operator()(Index i) const {
        const Index bin =
            Index{edges[i].voxel[1] / binSide} * size[0] + edges[i].voxel[0] / binSide;
        members[bin * binRoom + addAtomically(counts + bin, 1U)] = static_cast<std::uint32_t>(i);
    }
};

HOST_DEVICE int tilesAlong(const Band& band, int axis) {
    return (band.grid.size[axis] - 2 * margin + innerSide - 1) / innerSide;
}

/// Adds the rays that can reach the tile whose first cell is `corner`. A warp takes a bin.
__device__ inline void vote(const Bins& bins, const Band& band, const Place& corner,
                            const VoteGrid& tile) {
    Place first{};
    Place count{};
    for (int axis = 0; axis < 2; ++axis) {
        const float reach = 2 * (band.radius + band.stepLength) * band.cellsPerLength[axis] + 2;
        const auto binAt = [&](float offset) {
            const float cell = static_cast<float>(corner[axis]) + offset - band.firstCell[axis];
            return static_cast<int>(cell / band.cellsPerVoxel[axis]) / binSide;
        };
        first[axis] = max(binAt(-reach), 0);
        count[axis] = max(min(binAt(side + reach) + 1, bins.size[axis]) - first[axis], 0);
    }
    const RayOfEdge<2> rayOf{bins.edges, band};
    for (int k = static_cast<int>(threadIdx.x) / warpLanes; k < count[0] * count[1];
         k += threads / warpLanes) {
        const Index bin = Index{first[1] + k / count[0]} * bins.size[0] + first[0] + k % count[0];
        const std::uint32_t members = bins.counts[bin];
        for (unsigned i = threadIdx.x % warpLanes; i < members; i += warpLanes) {
            Ray ray = rayOf(bins.members[bin * binRoom + i]);
            ray.start[0] -= corner[0] << cellBits;
            ray.start[1] -= corner[1] << cellBits;
            const auto meets = [&](int axis) {
                const int last = ray.start[axis] + (ray.count - 1) * ray.step[axis];
                return max(ray.start[axis], last) >= 0 &&
                       min(ray.start[axis], last) < side << cellBits;
            };
            if (meets(0) && meets(1)) {
                tile.follow<2>(ray, {}, tile.size,
                               [](std::uint32_t* cell) { atomicAdd(cell, 1U); });
            }
        }
    }
}

/// A row of blocks is a band. The coarse ones come first, since their tiles take longest.
__global__ void __launch_bounds__(threads)
    centresKernel(int firstTile, const Bins bins, const FindCentre<2>* finders,
                  const Sink<Centre> sink) {
    FindCentre<2> finder = finders[gridDim.y - 1 - blockIdx.y];
    const int own = firstTile + static_cast<int>(blockIdx.x);
    const int across = tilesAlong(finder.band, 0);
    if (own >= across * tilesAlong(finder.band, 1)) {
        return;
    }
    const Place corner{own % across * innerSide, own / across * innerSide, 0};
    const Place whole = finder.band.grid.size;
    finder.band.grid = {sharedMemory<std::uint32_t>(), {side, side, 1}};
    for (unsigned cell = threadIdx.x; cell < side * side / 4; cell += threads) {
        sharedMemory<uint4>()[cell] = {};
    }
    __syncthreads();
    vote(bins, finder.band, corner, finder.band.grid);
    __syncthreads();
    const auto look = [&](int cell) {
        const Place at{corner[0] + cell % side, corner[1] + cell / side, 0};
        const bool isOwn = cell % side >= margin && cell % side < side - margin &&
                           at[0] < whole[0] - margin && at[1] < whole[1] - margin;
        if (Centre centre{}; isOwn && finder.find(at, cell, centre)) {
            sink.add(&centre);
        }
    };
    // A thread first notes which of its cells have enough votes, so that a warp waits only for the
    // lane that has most.
    const int first = margin * side + static_cast<int>(threadIdx.x);
    unsigned passed = 0;
    unrolled<(innerSide * side + threads - 1) / threads>([&](int turn) {
        const int cell = first + turn * threads;
        passed |= cell < (side - margin) * side && finder.mayHold(cell) ? 1U << turn : 0;
    });
    for (; passed != 0; passed &= passed - 1) {
        look(first + lowestBit(passed) * threads);
    }
}

inline void findCentres(const Device& device, const Size3& size, const List<Edge<2>>& edges,
                        const std::vector<FindCentre<2>>& finders, const Sink<Centre>& sink) {
    constexpr const char* activity = "voting for circles";
    const Size3 squares{divideRoundingUp(size[0], binSide), divideRoundingUp(size[1], binSide), 1};
    const Buffer counts = device.zeroedBytes(voxelCount(squares) * Index{sizeof(std::uint32_t)});
    const Buffer members = device.allocate<std::uint32_t>(voxelCount(squares) * binRoom);
    const Bins bins{edges.data(), placeOf(squares), counts.data<std::uint32_t>(),
                    members.data<std::uint32_t>()};
    forEach(device, activity, edges.count, bins);
    const Buffer uploaded = device.upload(finders);
    Index most = 0;
    for (const FindCentre<2>& finder : finders) {
        most = std::max(most, Index{tilesAlong(finder.band, 0)} * tilesAlong(finder.band, 1));
    }
    inLaunches(device, most, std::ssize(finders) * side * side,
               [&](const Device& part, Index begin, Index end) {
                   launch(part, activity,
                          {end - begin, threads, Index{sizeof(std::uint32_t)} * side * side,
                           std::ssize(finders)},
                          centresKernel, static_cast<int>(begin), bins,
                          uploaded.data<FindCentre<2>>(), sink);
               });
}

} // namespace voxcaliper::kernels::hough::tiles
