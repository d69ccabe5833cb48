#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/spare_blocks.h"

#include <cuda_runtime_api.h>

#include <atomic>
#include <mutex>

namespace voxcaliper {

/// Throws OutOfDeviceMemory, or else CardFailure naming the activity that failed.
void checkCuda(cudaError_t status, const char* activity);

/// One card's stream, memory pool and limits.
class CudaContext {
public:
    /// Without a stream it makes its own.
    CudaContext(int ordinal, const CardLimits& limits, cudaStream_t borrowed = nullptr);
    ~CudaContext();
    CudaContext(const CudaContext&) = delete;
    CudaContext& operator=(const CudaContext&) = delete;

    void bindThread() const;
    /// Also selects this card for the calling thread.
    cudaStream_t stream() const;

    void* allocate(Index bytes);
    void release(void* memory, Index bytes) noexcept;

    static constexpr Index fewBytes = 64 << 10;
    /// Copies up to `fewBytes` to the host behind the stream's work, and waits for them.
    void readFew(void* host, const void* card, Index bytes);

    const std::string& name() const { return name_; }
    Index memoryBytes() const { return memoryBytes_; }
    Index usedBytes() const { return usedBytes_; }
    Index peakBytes() const { return peakBytes_; }
    Index sharedMemoryBytes() const { return sharedMemoryBytes_; }
    int multiprocessors() const { return multiprocessors_; }

private:
    int ordinal_;
    std::string name_;
    Index memoryBytes_ = 0;
    Index sharedMemoryBytes_ = 0;
    int multiprocessors_ = 0;
    cudaStream_t stream_;
    bool ownsStream_;
    cudaMemPool_t pool_ = nullptr;
    /// Calls to the pool take as long as a small kernel. With one stream, a block may be handed on
    /// while work on it is still queued.
    std::unique_ptr<SpareBlocks> spare_;
    /// A copy to pageable memory would hold up other threads' calls while it waits.
    void* pinned_ = nullptr;
    std::mutex pinnedMutex_;
    std::atomic<Index> usedBytes_ = 0;
    std::atomic<Index> peakBytes_ = 0;
};

} // namespace voxcaliper
