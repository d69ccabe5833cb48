#pragma once

#include "kernels/runtime/bits.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper {

template <int Layers>
struct ListedVoxels {
    unsigned count;
    std::uint16_t inTile[blockThreads * Layers];
};

/// A block's tile is `Layers` patches of 32 x 8 voxels, which lie `step` apart.
template <int Layers, class Element>
__global__ void __launch_bounds__(blockThreads)
    sparseKernel(const Size3 size, const Place first, const Place end, const Place step,
                 const Element element) {
    constexpr int patchRows = blockThreads / warpLanes;
    const auto placeAt = [&](unsigned layer, unsigned thread) {
        return Place{static_cast<int>(blockIdx.x * warpLanes + thread % warpLanes),
                     first[1] + static_cast<int>(blockIdx.y * (patchRows + (Layers - 1) * step[1]) +
                                                 thread / warpLanes + layer * step[1]),
                     first[2] + static_cast<int>((blockIdx.z * Layers + layer) * step[2])};
    };
    const auto indexOf = [&](const Place& at) {
        return (at[2] * size[1] + at[1]) * size[0] + at[0];
    };
    auto& listed = *sharedMemory<ListedVoxels<Layers>>();
    if (threadIdx.x == 0) {
        listed.count = 0;
    }
    unsigned layers = 0;
    unrolled<Layers>([&](auto layer) {
        // Testing a voxel within the box in place of one outside leaves no branch between loads.
        const Place at = placeAt(layer, threadIdx.x);
        const Place within{min(at[0], end[0] - 1), min(at[1], end[1] - 1), min(at[2], end[2] - 1)};
        const bool matters = element.mayMatter(within, indexOf(within));
        layers |= matters && at[0] < end[0] && at[1] < end[1] && at[2] < end[2] ? 1U << layer : 0;
    });
    __syncthreads();
    for (unsigned next = layers != 0 ? atomicAdd(&listed.count, __popc(layers)) : 0; layers != 0;
         layers &= layers - 1) {
        listed.inTile[next++] = lowestBit(layers) * blockThreads + threadIdx.x;
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < listed.count; i += blockThreads) {
        const Place at = placeAt(listed.inTile[i] / blockThreads, listed.inTile[i] % blockThreads);
        element(at, indexOf(at));
    }
}

/// Like `forEachVoxel`, for work that few voxels have. The card lists those that pass the quick
/// `element.mayMatter(place, index)`, and then takes them with full warps. The CPU takes all.
template <int Layers, class Element>
void forFewVoxels(const Device& device, const char* activity, const Size3& size,
                  const Element& element, Index voxelsEach) {
    if (!device.isCuda()) {
        forEachVoxel(device, activity, size, element, voxelsEach);
        return;
    }
    constexpr int patchRows = blockThreads / warpLanes;
    inBoxes(
        device, size, voxelsEach, [&](const Device& part, const Place& first, const Place& end) {
            const bool isFlat = end[2] - first[2] == 1;
            launch(part, activity,
                   {divideRoundingUp(size[0], warpLanes), blockThreads,
                    sizeof(ListedVoxels<Layers>),
                    divideRoundingUp(end[1] - first[1], isFlat ? patchRows * Layers : patchRows),
                    divideRoundingUp(end[2] - first[2], Layers)},
                   sparseKernel<Layers, Element>, size, first, end,
                   isFlat ? Place{0, patchRows, 0} : Place{0, 0, 1}, element);
        });
}

} // namespace voxcaliper
