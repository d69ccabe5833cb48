// A warp makes 32 cells of a row for one group of channels, as 4 x 4 products of the smallest
// integer tensor-core shape, which every supported GPU has. Its operands come straight from the
// L1 cache: the layouts are those of the instruction, so nothing is staged or shuffled.

#include "kernels/network/convolution.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace convolution {
namespace {

constexpr int tiles = 4;
constexpr int cellsEachTile = 8;
constexpr int rowsEachBlock = 4;

using Words = Pack<std::int32_t, tiles>;
using Bytes = Pack<std::uint8_t, 2 * tiles>;
/// By tile of cells, and then by the lane's eight channels.
using Sums = int[tiles][2 * tiles];

/// Lane l gives quad l % 4 of cell l / 4 and of column l / 4, and gets columns 2 * (l % 4) and the
/// next of that cell.
__device__ void multiplyAdd(int& first, int& second, int activations, int weights) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(first), "+r"(second)
        : "r"(activations), "r"(weights));
}

// Column c of tile t is channel 4c + t, so a lane loads its weights, and stores its sums, at once.
__device__ void addTap(const Convolution& work, const std::int32_t* weights, int x, int row,
                       Sums& sums) {
    const int quads = work.inputChannels / 4;
    const auto* from = reinterpret_cast<const std::int32_t*>(work.input) +
                       (Index{row} * work.inputWidth + x) * quads + threadIdx.x % 4;
    const int apart = cellsEachTile * work.layer.stride;
#pragma unroll 2
    for (int quad = 0; quad < quads; quad += 4) {
        const Words own = *reinterpret_cast<const Words*>(weights + quad * Convolution::group);
#pragma unroll
        for (int cells = 0; cells < tiles; ++cells) {
            const bool isInside = x + cells * apart >= 0 && x + cells * apart < work.inputWidth;
            const int four = isInside ? from[cells * apart * quads + quad] : 0;
#pragma unroll
            for (int tile = 0; tile < tiles; ++tile) {
                multiplyAdd(sums[cells][tile], sums[cells][tiles + tile], four, own.values[tile]);
            }
        }
    }
}

__device__ void store(const Convolution& work, const Sums& sums, int firstX, int y, int channel) {
    using Eight = Pack<std::int32_t, 2 * tiles>;
    const Eight biases = *reinterpret_cast<const Eight*>(work.biases() + channel);
    const Eight scales = *reinterpret_cast<const Eight*>(work.scales() + channel);
    const Eight limits = *reinterpret_cast<const Eight*>(work.limits() + channel);
#pragma unroll
    for (int cells = 0; cells < tiles; ++cells) {
        const int x = firstX + cells * cellsEachTile;
        if (x >= work.width()) {
            return;
        }
        Bytes made = work.added != nullptr
                         ? *reinterpret_cast<const Bytes*>(work.addedAt(x, y) + channel)
                         : Bytes{};
#pragma unroll
        for (int i = 0; i < 2 * tiles; ++i) {
            const int sum =
                min(max(sums[cells][i] + biases.values[i], -limits.values[i]), limits.values[i]);
            const int value = (sum * scales.values[i] + (1 << (filterShift - 1))) >> filterShift;
            made.values[i] = min(max(value + made.values[i], 0), 127);
        }
        *reinterpret_cast<Bytes*>(work.outputAt(x, y) + channel) = made;
    }
}

__global__ void convolveKernel(const Convolution work, int top, int bottom) {
    constexpr int group = Convolution::group;
    const auto lane = static_cast<int>(threadIdx.x);
    const int y = top + static_cast<int>(blockIdx.y * rowsEachBlock + threadIdx.y);
    if (y >= bottom) {
        return;
    }
    const int groups = work.layer.channels / group;
    const int own = static_cast<int>(blockIdx.x) % groups;
    const int x = static_cast<int>(blockIdx.x) / groups * tiles * cellsEachTile + lane / 4;
    const int taps = work.layer.taps;
    const std::int32_t* weights =
        work.words + own * work.wordsEachGroup() + (lane % 4 * group + lane / 4 * tiles);
    Sums sums{};
    for (int down = 0; down < taps; ++down) {
        const int row = y * work.layer.stride + down - taps / 2;
        for (int across = 0; across < taps && row >= 0 && row < work.inputHeight; ++across) {
            const int first = (down * taps + across) * (work.inputChannels / 4) * group;
            addTap(work, weights + first, x * work.layer.stride + across - taps / 2, row, sums);
        }
    }
    store(work, sums, x, y, own * group + lane % 4 * 2 * tiles);
}

} // namespace
} // namespace convolution

void convolveOnCuda(const Device& device, const Convolution& work) {
    using namespace convolution;
    const Index blocks = divideRoundingUp(work.width(), Index{tiles} * cellsEachTile) *
                         (work.layer.channels / Convolution::group);
    inLaunches(device, work.height(), work.costOfARow(),
               [&](const Device& part, Index top, Index bottom) {
                   launch(part, "running the network",
                          {blocks, dim3(warpLanes, rowsEachBlock), 0,
                           divideRoundingUp(bottom - top, rowsEachBlock)},
                          convolveKernel, work, static_cast<int>(top), static_cast<int>(bottom));
               });
}

} // namespace voxcaliper::kernels
