#include "kernels/runtime/cuda_context.h"

#include <algorithm>

namespace voxcaliper {

namespace {

__global__ void copyBytesKernel(std::byte* to, const std::byte* from) {
    to[threadIdx.x] = from[threadIdx.x];
}

} // namespace

void CudaContext::readFew(void* host, const void* card, Index bytes) {
    // A kernel follows another sooner than a copy does, and can write to pinned memory.
    constexpr Index mostByKernel = 256;
    const std::scoped_lock lock(pinnedMutex_);
    auto* pinned = static_cast<std::byte*>(pinned_);
    if (bytes > 0 && bytes <= mostByKernel) {
        copyBytesKernel<<<1, bytes, 0, stream()>>>(pinned, static_cast<const std::byte*>(card));
        checkCuda(cudaGetLastError(), "computing");
    } else {
        checkCuda(cudaMemcpyAsync(pinned, card, bytes, cudaMemcpyDeviceToHost, stream()),
                  "computing");
    }
    checkCuda(cudaStreamSynchronize(stream_), "computing");
    std::copy_n(pinned, bytes, static_cast<std::byte*>(host));
}

} // namespace voxcaliper
