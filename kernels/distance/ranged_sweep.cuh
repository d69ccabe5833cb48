#pragma once

#include "kernels/distance/passes.h"
#include "kernels/distance/step_costs.h"
#include "kernels/runtime/launch.cuh"

/// A pass straight from its definition, with a lane to each of 32 neighbouring lines. The row that
/// wins never moves back along a line. So it is found at the start of each chunk of positions, and
/// a chunk then tries only the rows from its own winners to the next chunk's. All lanes try the
/// same rows, which takes one instruction for each try and has no branch.
namespace voxcaliper::kernels::distance::ranged {

/// An unsigned stand-in for a key, which compares as the key does.
using Code = std::uint32_t;
/// No step's cost can make this overflow.
constexpr Code far = StepCosts::limit;

constexpr int chunkLength = 16;
constexpr int mostWarps = 16;
/// Rows are tried in groups of this many.
constexpr int groupRows = 4;
/// The search for a winner may cross the whole line, so the work grows with the length.
constexpr int longestLine = 1024;

/// Keys of 32 bits are their own codes.
struct PlainCodes {
    std::int32_t weight;

    __device__ Code costOf(int step) const { return weight * step * step; }
    __device__ std::int32_t keyOf(Code code) const {
        return static_cast<std::int32_t>(min(code, Code{noSite<std::int32_t>}));
    }
    __device__ Code read(const SliceKeys<std::int32_t, std::int32_t>& source, Index slice,
                         Index column) const {
        const std::int32_t key = __ldg(source.keys + slice * source.sliceVoxels + column);
        return key == noSite<std::int32_t> ? far : key * source.scale;
    }
    __device__ Code read(const RowKeys<std::int32_t>& source, Index row, Index column) const {
        const int x = source.firstColumn + static_cast<int>(column);
        const auto word = __ldg(reinterpret_cast<const uint4*>(&source.word(row, x)));
        const Code length = lengthToSite(std::bit_cast<RowWord>(word), x);
        return length < maxAxisLength ? source.weight * length * length : far;
    }
};

/// `StepCosts` on the card.
struct RankedCodes {
    const Code* costs;
    const std::int64_t* remainders;
    std::int64_t scale;
    int rankBits;

    __device__ Code costOf(int step) const { return costs[step]; }
    __device__ std::int64_t keyOf(Code code) const {
        const std::int64_t remainder = __ldg(remainders + (code & ((1U << rankBits) - 1)));
        return code >= far ? noSite<std::int64_t> : (code >> rankBits) * scale + remainder;
    }
    __device__ Code read(const SliceKeys<std::int32_t, std::int64_t>& source, Index slice,
                         Index column) const {
        const std::int32_t key = __ldg(source.keys + slice * source.sliceVoxels + column);
        return key == noSite<std::int32_t> ? far : static_cast<Code>(key) << rankBits;
    }
};

/// Both ends belong to it.
struct Groups {
    int first;
    int last;
};

/// A block's lines in shared memory, padded to whole chunks.
struct Tile {
    int rows;

    HOST_DEVICE int chunks() const { return rows / chunkLength; }
    HOST_DEVICE int costCount() const { return 2 * rows + groupRows; }
    Index bytes() const {
        return Index{sizeof(Code)} * (rows * warpLanes + costCount()) +
               Index{sizeof(Groups)} * (chunks() + 1);
    }

    __device__ Code& code(int row) const {
        return sharedMemory<Code>()[row * warpLanes + threadIdx.x];
    }
    /// By signed step, from `-rows - 3` on, which aligns the four steps from a group to a chunk.
    __device__ Code* costs() const {
        return &sharedMemory<Code>()[static_cast<unsigned>(rows * warpLanes)];
    }
    __device__ const Pack<Code>* costsFrom(int group, int position) const {
        return reinterpret_cast<const Pack<Code>*>(costs() + rows + position) - group;
    }
    /// Those with the winners at each chunk's start, and lastly those that have sites.
    __device__ Groups* groups() const { return reinterpret_cast<Groups*>(costs() + costCount()); }

    __device__ Groups winnersAt(int position, const Groups& sites) const {
        Code best = std::numeric_limits<Code>::max();
        int winner = 0;
        const auto tryGroup = [&](int group) {
            const Pack<Code> cost = *costsFrom(group, position);
            Code own = best;
            unrolled<groupRows>([&](auto i) {
                own = min(own, code(group * groupRows + i) + cost.values[groupRows - 1 - i]);
            });
            winner = own < best ? group : winner;
            best = own;
            return cost;
        };
        int up = std::clamp(position / groupRows, sites.first, sites.last);
        for (int down = up - 1; up <= sites.last || down >= sites.first; ++up, --down) {
            // No further row costs less to reach than the last one tried.
            const Code above = up <= sites.last ? tryGroup(up).values[0] : best;
            const Code below = down >= sites.first ? tryGroup(down).values[groupRows - 1] : best;
            if (__all_sync(wholeWarp, best <= min(above, below) ? 1 : 0) != 0) {
                break;
            }
        }
        Groups all{winner, winner};
        for (int apart = 1; apart < warpLanes; apart *= 2) {
            all = {min(all.first, __shfl_xor_sync(wholeWarp, all.first, apart)),
                   max(all.last, __shfl_xor_sync(wholeWarp, all.last, apart))};
        }
        return all;
    }

    __device__ std::array<Code, chunkLength> lowestOver(int position, const Groups& tried) const {
        std::array<Code, chunkLength> best{};
        unrolled<chunkLength>([&](auto i) { best[i] = far; });
#pragma unroll 1
        for (int group = tried.first; group <= tried.last; ++group) {
            std::array<Pack<Code>, chunkLength / 4 + 1> cost;
            unrolled<chunkLength / 4 + 1>([&](auto i) { cost[i] = costsFrom(group, position)[i]; });
            unrolled<groupRows>([&](auto row) {
                const Code own = code(group * groupRows + row);
                unrolled<chunkLength>([&](auto i) {
                    const int step = i + groupRows - 1 - row;
                    best[i] = min(best[i], own + cost[step / 4].values[step % 4]);
                });
            });
        }
        return best;
    }
};

/// `left` voxels of the line lie from this one on.
template <class Pass, class Codes>
__device__ __forceinline__ void putChunk(const Pass& pass, const Codes& codes, Index voxel,
                                         int left, const std::array<Code, chunkLength>& best) {
    const Index apart = pass.lines.columns;
    if (left >= chunkLength && pass.exact.keys == nullptr) {
        unrolled<chunkLength>([&](auto i) { pass.sink(voxel + i * apart, codes.keyOf(best[i])); });
        return;
    }
    unrolled<chunkLength>([&](auto i) {
        if (i < left) {
            pass.put(voxel + i * apart, codes.keyOf(best[i]));
        }
    });
}

template <class Pass, class Codes>
__global__ void __launch_bounds__(mostWarps* warpLanes, 2)
    sweepKernel(unsigned firstBlock, const Pass pass, const Codes codes, const Tile tile,
                unsigned tilesPerGroup) {
    const int length = pass.lines.length;
    // The shuffle shows the compiler that all lanes take the same branches.
    const int warp = __shfl_sync(wholeWarp, static_cast<int>(threadIdx.y), 0);
    const auto warps = static_cast<int>(blockDim.y);
    const unsigned block = firstBlock + blockIdx.x;
    const Index group = block / tilesPerGroup;
    // Lanes past the last column repeat it.
    const Index ownColumn = Index{block % tilesPerGroup} * warpLanes + threadIdx.x;
    const Index column = std::min(ownColumn, pass.lines.columns - 1);

    Groups& sites = tile.groups()[tile.chunks()];
    if (warp == 0 && threadIdx.x == 0) {
        sites = {tile.rows, -1};
    }
    for (auto i = static_cast<int>(warp * warpLanes + threadIdx.x); i < tile.costCount();
         i += warps * warpLanes) {
        tile.costs()[i] = codes.costOf(min(abs(i - tile.rows - groupRows + 1), length - 1));
    }
    __syncthreads();
    // A row has a site for all lines, or for none.
    Groups own{tile.rows, -1};
    for (int first = warp * chunkLength; first < tile.rows; first += warps * chunkLength) {
        std::array<Code, chunkLength> read{};
        const Index row = group * length + first;
        if (first + chunkLength <= length) {
            unrolled<chunkLength>(
                [&](auto i) { read[i] = codes.read(pass.source, row + i, column); });
        } else {
            unrolled<chunkLength>([&](auto i) {
                read[i] = first + i < length ? codes.read(pass.source, row + i, column) : far;
            });
        }
        Code common = far;
        unrolled<chunkLength>([&](auto i) { common &= tile.code(first + i) = read[i]; });
        if (common == 0) {
            own = {min(own.first, first / groupRows), (first + chunkLength) / groupRows - 1};
        }
    }
    if (threadIdx.x == 0) {
        atomicMin(&sites.first, own.first);
        atomicMax(&sites.last, own.last);
    }
    __syncthreads();
    const Groups all = sites;
    for (int chunk = warp; chunk < tile.chunks(); chunk += warps) {
        const Groups winners = all.last < 0 ? all : tile.winnersAt(chunk * chunkLength, all);
        if (threadIdx.x == 0) {
            tile.groups()[chunk] = winners;
        }
    }
    __syncthreads();
    for (int chunk = warp; chunk < tile.chunks() && ownColumn == column; chunk += warps) {
        const int first = chunk * chunkLength;
        const std::array<Code, chunkLength> best =
            tile.lowestOver(first, {tile.groups()[chunk].first, tile.groups()[chunk + 1].last});
        putChunk(pass, codes, pass.lines.voxel(group, first, column), length - first, best);
    }
}

template <class Pass, class Codes>
void run(const Device& device, const Pass& pass, const Codes& codes, const Tile& tile) {
    const Index tilesPerGroup = divideRoundingUp(pass.lines.columns, warpLanes);
    const dim3 threads(warpLanes, std::min(tile.chunks(), mostWarps));
    launchInParts(device, "measuring distances",
                  {tilesPerGroup * pass.lines.groups, threads, tile.bytes()},
                  Index{2} * warpLanes * tile.rows, sweepKernel<Pass, Codes>, pass, codes, tile,
                  static_cast<unsigned>(tilesPerGroup));
}

/// Returns false, with nothing done, for a pass that it cannot take.
template <class Key, class Source, class Sink>
bool sweep(const Device& device, const Pass<Key, Source, Sink>& pass) {
    const int length = pass.lines.length;
    const Tile tile{static_cast<int>(divideRoundingUp(length, chunkLength)) * chunkLength};
    if (pass.owners != nullptr || length > longestLine ||
        tile.bytes() > device.cudaContext().sharedMemoryBytes()) {
        return false;
    }
    if constexpr (sizeof(Key) == sizeof(Code)) {
        run(device, pass, PlainCodes{pass.weight}, tile);
        return true;
    } else if constexpr (std::is_same_v<Source, SliceKeys<std::int32_t, Key>>) {
        if (const auto costs =
                stepCostsFor(length, pass.weight, pass.source.scale, pass.largestKey)) {
            const std::array tables{device.upload(costs->codes), device.upload(costs->remainders)};
            run(device, pass,
                RankedCodes{tables[0].template data<Code>(), tables[1].template data<Key>(),
                            pass.source.scale, costs->rankBits},
                tile);
            return true;
        }
    }
    return false;
}

} // namespace voxcaliper::kernels::distance::ranged
