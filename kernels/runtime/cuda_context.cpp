#include "kernels/runtime/cuda_context.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace voxcaliper {

namespace {

constexpr const char* outOfMemory = "The GPU is out of memory.";

cudaDeviceProp usableCard(int ordinal) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) {
        throw Error("CUDA is not available: no NVIDIA driver of version 580 or later was found.");
    }
    if (status != cudaSuccess) {
        throw Error(fmt::format("CUDA is not available: {}.", cudaGetErrorString(status)));
    }
    cudaDeviceProp card{};
    checkCuda(cudaGetDeviceProperties(&card, ordinal), "opening the GPU");
    if (card.major * 10 + card.minor < 75) {
        throw Error(fmt::format("CUDA is not available: {} is older than compute capability 7.5.",
                                std::string(card.name)));
    }
    return card;
}

/// What the display and other programs leave, with what our own pool holds idle.
Index freeBytesOf(cudaMemPool_t pool) {
    std::size_t free = 0;
    std::size_t total = 0;
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    checkCuda(cudaMemGetInfo(&free, &total), "opening the GPU");
    checkCuda(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved),
              "opening the GPU");
    checkCuda(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used),
              "opening the GPU");
    return static_cast<Index>(free + reserved - used);
}

} // namespace

void checkCuda(cudaError_t status, const char* activity) {
    if (status == cudaSuccess) {
        return;
    }
    cudaGetLastError(); // Otherwise the next launch would be blamed as well.
    if (status == cudaErrorMemoryAllocation) {
        throw OutOfDeviceMemory(outOfMemory);
    }
    throw CardFailure(
        fmt::format("CUDA failed while {}: {}.", activity, cudaGetErrorString(status)));
}

CudaContext::CudaContext(int ordinal, const CardLimits& limits, cudaStream_t borrowed)
    : ordinal_(ordinal), stream_(borrowed), ownsStream_(borrowed == nullptr) {
    const cudaDeviceProp card = usableCard(ordinal);
    name_ = card.name;
    sharedMemoryBytes_ =
        std::min(limits.sharedMemoryBytes, static_cast<Index>(card.sharedMemPerBlockOptin));
    multiprocessors_ = card.multiProcessorCount;

    bindThread();
    checkCuda(cudaDeviceGetDefaultMemPool(&pool_, ordinal), "opening the GPU");
    // Beside another library, what is free changes from call to call.
    memoryBytes_ =
        std::min(limits.memoryBytes,
                 ownsStream_ ? freeBytesOf(pool_) : static_cast<Index>(card.totalGlobalMem));
    // Freed blocks stay in the pool, or every slider move would pay for mapping them again.
    auto keptBytes = static_cast<std::uint64_t>(memoryBytes_ / 2);
    checkCuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keptBytes),
              "opening the GPU");
    if (ownsStream_) {
        checkCuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "opening the GPU");
    }
    checkCuda(cudaMallocHost(&pinned_, fewBytes), "opening the GPU");
    spare_ = std::make_unique<SpareBlocks>(limits.spareBytes, [this](void* memory) {
        cudaSetDevice(ordinal_);
        cudaFreeAsync(memory, stream_);
    });
}

CudaContext::~CudaContext() {
    spare_.reset();
    cudaStreamSynchronize(stream_);
    if (ownsStream_) {
        cudaStreamDestroy(stream_);
    }
    cudaFreeHost(pinned_);
}

void CudaContext::bindThread() const {
    checkCuda(cudaSetDevice(ordinal_), "selecting the GPU");
}

cudaStream_t CudaContext::stream() const {
    bindThread();
    return stream_;
}

void* CudaContext::allocate(Index bytes) {
    if (usedBytes_ + bytes > memoryBytes_) {
        throw OutOfDeviceMemory(outOfMemory);
    }
    void* memory = spare_->take(bytes);
    if (memory == nullptr) {
        checkCuda(cudaMallocFromPoolAsync(&memory, std::max(bytes, Index{1}), pool_, stream()),
                  "allocating memory");
    }
    const Index used = usedBytes_ += bytes;
    for (Index peak = peakBytes_; peak < used && !peakBytes_.compare_exchange_weak(peak, used);) {
    }
    return memory;
}

void CudaContext::release(void* memory, Index bytes) noexcept {
    spare_->keep(memory, bytes);
    usedBytes_ -= bytes;
}

} // namespace voxcaliper
