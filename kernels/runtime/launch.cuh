#pragma once

#include "kernels/runtime/cuda_context.h"
#include "kernels/runtime/parallel.h"

#include <algorithm>

namespace voxcaliper {

constexpr int warpLanes = 32;
constexpr unsigned wholeWarp = 0xffffffffU;
constexpr int blockThreads = 256;

struct LaunchShape {
    Index blocks;
    dim3 threads = blockThreads;
    Index sharedBytes = 0;
    /// Of blocks, up to 65535 each.
    Index rows = 1;
    Index slices = 1;
};

/// Queues a kernel on the device's stream. `activity` completes "CUDA failed while ...".
template <class... Parameters, class... Arguments>
void launch(const Device& device, const char* activity, const LaunchShape& shape,
            void (*kernel)(Parameters...), const Arguments&... arguments) {
    constexpr Index sharedBytesWithoutAsking = 48 << 10;
    device.checkpoint(0);
    cudaStream_t stream = device.cudaContext().stream();
    if (shape.sharedBytes > sharedBytesWithoutAsking) {
        checkCuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       static_cast<int>(shape.sharedBytes)),
                  activity);
    }
    const dim3 grid(shape.blocks, shape.rows, shape.slices);
    kernel<<<grid, shape.threads, shape.sharedBytes, stream>>>(arguments...);
    checkCuda(cudaGetLastError(), activity);
}

/// The same for a row of blocks that may be too much work for one launch. The kernel's first
/// parameter is what it must add to `blockIdx.x`.
template <class... Parameters, class... Arguments>
void launchInParts(const Device& device, const char* activity, const LaunchShape& shape,
                   Index voxelsPerBlock, void (*kernel)(Parameters...),
                   const Arguments&... arguments) {
    inLaunches(device, shape.blocks, voxelsPerBlock,
               [&](const Device& part, Index begin, Index end) {
                   launch(part, activity, {end - begin, shape.threads, shape.sharedBytes}, kernel,
                          static_cast<unsigned>(begin), arguments...);
               });
}

/// The block's dynamic shared memory.
template <class T>
__device__ T* sharedMemory() {
    extern __shared__ uint4 sharedWords[];
    return reinterpret_cast<T*>(sharedWords);
}

__device__ inline Index threadIndex() {
    return Index{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline Index threadTotal() {
    return Index{gridDim.x} * blockDim.x;
}

/// Every lane of the warp must call it, and each gets the sum.
template <class T>
__device__ T warpSum(T own) {
    for (int apart = 1; apart < warpLanes; apart *= 2) {
        own += __shfl_xor_sync(wholeWarp, own, apart);
    }
    return own;
}

/// Enough blocks to fill the card, for kernels that stride over `count` elements.
inline Index stridingBlocks(const Device& device, Index count) {
    constexpr Index blocksPerMultiprocessor = 8;
    return std::min(divideRoundingUp(count, blockThreads),
                    blocksPerMultiprocessor * device.cudaContext().multiprocessors());
}

/// Calls `body(i)` for each i below `Count` with no loop, which keeps small arrays in registers.
template <int Count, class Body>
HOST_DEVICE void unrolled(const Body& body) {
    if constexpr (Count > 0) {
        unrolled<Count - 1>(body);
        body(std::integral_constant<int, Count - 1>());
    }
}

/// Neighbouring values that move in one load or store.
template <class T, int Count = 16 / sizeof(T)>
struct alignas(sizeof(T) * Count) Pack {
    static constexpr int count = Count;
    T values[Count];
};

/// Passes each of this thread's share of the values to `visit`, loading 16 bytes at a time.
template <class T, class Visit>
__device__ void visitStriding(const T* values, Index count, Visit& visit) {
    const Index packs = count / Pack<T>::count;
#pragma unroll 2
    for (Index i = threadIndex(); i < packs; i += threadTotal()) {
        const Pack<T> pack = reinterpret_cast<const Pack<T>*>(values)[i];
#pragma unroll
        for (const T value : pack.values) {
            visit(value);
        }
    }
    if (const Index i = packs * Pack<T>::count + threadIndex(); i < count) {
        visit(values[i]);
    }
}

template <class Element>
__global__ void forEachKernel(Index begin, Index end, Element element) {
    for (Index i = begin + threadIndex(); i < end; i += threadTotal()) {
        element(i);
    }
}

/// Runs `element(i)` for every i below `count`, in any order, on either back end. `voxelsEach` is
/// what one call costs; by that, long work is split so that it can be cancelled.
template <class Element>
void forEach(const Device& device, const char* activity, Index count, const Element& element,
             Index voxelsEach = 1) {
    if (device.isCuda()) {
        inLaunches(device, count, voxelsEach, [&](const Device& part, Index begin, Index end) {
            launch(part, activity, {stridingBlocks(device, end - begin)}, forEachKernel<Element>,
                   begin, end, element);
        });
        return;
    }
    parallelFor(device, count, voxelsEach, [&element](Index begin, Index end) {
        const Element local = element; // Lets the compiler keep its fields in registers.
        for (Index i = begin; i < end; ++i) {
            local(i);
        }
    });
}

} // namespace voxcaliper
