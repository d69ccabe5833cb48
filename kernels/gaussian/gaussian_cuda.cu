#include "kernels/convert/convert.h"
#include "kernels/gaussian/axis_pass.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels::smoothing {

namespace {

constexpr int warpsPerBlock = blockThreads / warpLanes;
constexpr int outputsPerThread = 8;
/// The positions along a line that one warp (rows) or one block (columns) writes.
constexpr int rowSpan = warpLanes * outputsPerThread;
constexpr int columnSpan = warpsPerBlock * outputsPerThread;

HOST_DEVICE int clampToLine(int position, int length) {
    return std::min(std::max(position, 0), length - 1);
}

HOST_DEVICE const float* floatsOf(const AxisPass& pass) {
    return static_cast<const float*>(pass.input.data);
}

/// For lines that are contiguous in memory: each warp stages a span of one, with its halo.
template <class T>
__global__ void filterRowsKernel(unsigned firstBlock, const AxisPass pass, int spansPerRow) {
    const Index span = Index{firstBlock} * warpsPerBlock + threadIndex() / warpLanes;
    const Index row = span / spansPerRow;
    if (row >= pass.lines.groups) {
        return;
    }
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
    const int length = pass.lines.length;
    const int first = static_cast<int>(span % spansPerRow) * rowSpan;
    const int stagedLength = rowSpan + 2 * pass.radius;
    const int offset = static_cast<int>(threadIdx.x / warpLanes) * stagedLength;
    float* staged = sharedMemory<float>() + offset;
    const T* input = static_cast<const T*>(pass.input.data) + row * length;
#pragma unroll 8
    for (int i = lane; i < stagedLength; i += warpLanes) {
        staged[i] = static_cast<float>(__ldg(input + clampToLine(first - pass.radius + i, length)));
    }
    __syncwarp();

    const float* centre = staged + pass.radius + lane;
    float sums[outputsPerThread];
#pragma unroll
    for (int i = 0, at = 0; i < outputsPerThread; ++i, at += warpLanes) {
        sums[i] = __ldg(pass.taps) * centre[at];
    }
    for (int k = 1; k <= pass.radius; ++k) {
        const float tap = __ldg(pass.taps + k);
#pragma unroll
        for (int i = 0, at = 0; i < outputsPerThread; ++i, at += warpLanes) {
            sums[i] += tap * (centre[at - k] + centre[at + k]);
        }
    }
#pragma unroll
    for (int i = 0; i < outputsPerThread; ++i) {
        if (const int x = first + lane + i * warpLanes; x < length) {
            pass.output[row * length + x] = sums[i];
        }
    }
}

/// For the other axes: a block stages a span of 32 neighbouring lines. A thread writes
/// consecutive positions, so that two windows in registers need one new value each per tap.
__global__ void filterColumnsKernel(unsigned firstBlock, const AxisPass pass, unsigned tilesAcross,
                                    unsigned tilesAlong) {
    const Lines lines = pass.lines;
    const unsigned block = firstBlock + blockIdx.x;
    const Index column = Index{block / tilesAlong % tilesAcross} * warpLanes + threadIdx.x;
    const Index group = block / tilesAlong / tilesAcross;
    const auto first = static_cast<int>(block % tilesAlong * columnSpan);
    const auto warp = static_cast<int>(threadIdx.y);
    const auto staged = [tile = sharedMemory<float>() + threadIdx.x](int row) -> float& {
        const int offset = row * warpLanes;
        return tile[offset];
    };
    const float* input =
        floatsOf(pass) + lines.voxel(group, 0, std::min(column, lines.columns - 1));
#pragma unroll 8
    for (int i = warp; i < columnSpan + 2 * pass.radius; i += warpsPerBlock) {
        staged(i) =
            __ldg(input + clampToLine(first - pass.radius + i, lines.length) * lines.columns);
    }
    __syncthreads();

    const int centre = pass.radius + warp * outputsPerThread;
    float before[outputsPerThread];
    float after[outputsPerThread];
    float sums[outputsPerThread];
#pragma unroll
    for (int i = 0; i < outputsPerThread; ++i) {
        before[i] = after[i] = staged(centre + i);
        sums[i] = __ldg(pass.taps) * before[i];
    }
#pragma unroll outputsPerThread
    for (int k = 1; k <= pass.radius; ++k) {
#pragma unroll
        for (int i = 1; i < outputsPerThread; ++i) {
            before[outputsPerThread - i] = before[outputsPerThread - i - 1];
            after[i - 1] = after[i];
        }
        before[0] = staged(centre - k);
        after[outputsPerThread - 1] = staged(centre + outputsPerThread - 1 + k);
        const float tap = __ldg(pass.taps + k);
#pragma unroll
        for (int i = 0; i < outputsPerThread; ++i) {
            sums[i] += tap * (before[i] + after[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < outputsPerThread; ++i) {
        const int at = first + warp * outputsPerThread + i;
        if (at < lines.length && column < lines.columns) {
            pass.output[lines.voxel(group, at, column)] = sums[i];
        }
    }
}

/// For filters whose halo does not fit shared memory.
struct FilterUnstaged {
    AxisPass pass;

    HOST_DEVICE void operator()(Index voxel) const {
        const Lines& lines = pass.lines;
        const auto at = static_cast<int>(voxel / lines.columns % lines.length);
        const auto value = [&](int step) {
            return floatsOf(
                pass)[voxel + (clampToLine(at + step, lines.length) - at) * lines.columns];
        };
        float sum = pass.taps[0] * value(0);
        for (int k = 1; k <= pass.radius; ++k) {
            sum += pass.taps[k] * (value(-k) + value(k));
        }
        pass.output[voxel] = sum;
    }
};

} // namespace

void passOnCuda(const Device& device, const AxisPass& pass) {
    const Lines& lines = pass.lines;
    const bool isRows = lines.columns == 1;
    const Index sharedBytes = Index{sizeof(float)} * (isRows ? warpsPerBlock : warpLanes) *
                              ((isRows ? rowSpan : columnSpan) + 2 * pass.radius);
    const Index stagedCost = 1 + pass.radius / 16;
    const bool fits = sharedBytes <= device.cudaContext().sharedMemoryBytes();
    if (pass.input.type != PixelType::Float32 && !(fits && isRows)) {
        const Buffer floats = device.allocate<float>(pass.input.count);
        toFloat(device.share(0, 0), pass.input, floats.data<float>());
        AxisPass converted = pass;
        converted.input = {floats.data(), PixelType::Float32, pass.input.count};
        passOnCuda(device, converted);
    } else if (!fits) {
        forEach(device, "smoothing", lines.columns * lines.length * lines.groups,
                FilterUnstaged{pass}, 1 + pass.radius);
    } else if (isRows) {
        const Index spansPerRow = divideRoundingUp(lines.length, rowSpan);
        visitPixels(pass.input, [&]<class T>(const T*) {
            launchInParts(device, "smoothing",
                          {divideRoundingUp(spansPerRow * lines.groups, warpsPerBlock),
                           blockThreads, sharedBytes},
                          stagedCost * warpsPerBlock * rowSpan, filterRowsKernel<T>, pass,
                          static_cast<int>(spansPerRow));
        });
    } else {
        const Index across = divideRoundingUp(lines.columns, warpLanes);
        const Index along = divideRoundingUp(lines.length, columnSpan);
        launchInParts(device, "smoothing",
                      {across * along * lines.groups, dim3(warpLanes, warpsPerBlock), sharedBytes},
                      stagedCost * warpLanes * columnSpan, filterColumnsKernel, pass,
                      static_cast<unsigned>(across), static_cast<unsigned>(along));
    }
}

} // namespace voxcaliper::kernels::smoothing
