#include "tests/support/cuda_faults.h"

#include <cuda_runtime_api.h>

#include <atomic>
#include <utility>

namespace {

std::atomic<bool> refusesTextures = false;
std::atomic<bool> isCardLost = false;
/// CUDA keeps a thread's error until it is asked for, so that a later launch may be blamed.
thread_local cudaError_t unreadError = cudaSuccess;

} // namespace

namespace voxcaliper::testing {

InjectedFault::InjectedFault(CudaFault fault) {
    (fault == CudaFault::Fatal ? isCardLost : refusesTextures) = true;
}

InjectedFault::~InjectedFault() {
    refusesTextures = false;
    isCardLost = false;
}

} // namespace voxcaliper::testing

// The linker routes these calls through here; tests/CMakeLists.txt lists them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

decltype(cudaGetLastError) __real_cudaGetLastError;
cudaError_t __wrap_cudaGetLastError() {
    if (isCardLost) {
        return cudaErrorIllegalAddress;
    }
    return unreadError != cudaSuccess ? std::exchange(unreadError, cudaSuccess)
                                      : __real_cudaGetLastError();
}

decltype(cudaStreamSynchronize) __real_cudaStreamSynchronize;
cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t stream) {
    return isCardLost ? cudaErrorIllegalAddress : __real_cudaStreamSynchronize(stream);
}

decltype(cudaMemcpyAsync) __real_cudaMemcpyAsync;
cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
    return isCardLost ? cudaErrorIllegalAddress
                      : __real_cudaMemcpyAsync(to, from, bytes, kind, stream);
}

decltype(cudaMallocFromPoolAsync) __real_cudaMallocFromPoolAsync;
cudaError_t __wrap_cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t stream) {
    return isCardLost ? cudaErrorIllegalAddress
                      : __real_cudaMallocFromPoolAsync(memory, bytes, pool, stream);
}

decltype(cudaGraphicsMapResources) __real_cudaGraphicsMapResources;
cudaError_t __wrap_cudaGraphicsMapResources(int count, cudaGraphicsResource_t* resources,
                                            cudaStream_t stream) {
    return isCardLost ? cudaErrorIllegalAddress
                      : __real_cudaGraphicsMapResources(count, resources, stream);
}

cudaError_t __real_cudaGraphicsGLRegisterImage(cudaGraphicsResource_t*, unsigned, unsigned,
                                               unsigned);
cudaError_t __wrap_cudaGraphicsGLRegisterImage(cudaGraphicsResource_t* resource, unsigned texture,
                                               unsigned target, unsigned flags) {
    if (refusesTextures) {
        unreadError = cudaErrorInvalidValue;
        return unreadError;
    }
    return isCardLost ? cudaErrorIllegalAddress
                      : __real_cudaGraphicsGLRegisterImage(resource, texture, target, flags);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
