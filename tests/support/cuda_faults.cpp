#include "tests/support/cuda_faults.h"

#include <atomic>
#include <cstddef>
#include <utility>

namespace {

/// As `cudaError_t`, whose header only the kernels include.
enum class Status : int { Success = 0, InvalidValue = 1, IllegalAddress = 700 };

std::atomic<bool> refusesTextures = false;
std::atomic<bool> isCardLost = false;
/// CUDA keeps a thread's error until it is asked for, so that a later launch may be blamed.
thread_local Status unreadError = Status::Success;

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

Status __real_cudaGetLastError();
Status __wrap_cudaGetLastError() {
    if (isCardLost) {
        return Status::IllegalAddress;
    }
    return unreadError != Status::Success ? std::exchange(unreadError, Status::Success)
                                          : __real_cudaGetLastError();
}

Status __real_cudaStreamSynchronize(void*);
Status __wrap_cudaStreamSynchronize(void* stream) {
    return isCardLost ? Status::IllegalAddress : __real_cudaStreamSynchronize(stream);
}

Status __real_cudaMemcpyAsync(void*, const void*, std::size_t, int, void*);
Status __wrap_cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, int kind,
                              void* stream) {
    return isCardLost ? Status::IllegalAddress
                      : __real_cudaMemcpyAsync(to, from, bytes, kind, stream);
}

Status __real_cudaMallocFromPoolAsync(void**, std::size_t, void*, void*);
Status __wrap_cudaMallocFromPoolAsync(void** memory, std::size_t bytes, void* pool, void* stream) {
    return isCardLost ? Status::IllegalAddress
                      : __real_cudaMallocFromPoolAsync(memory, bytes, pool, stream);
}

Status __real_cudaGraphicsMapResources(int, void**, void*);
Status __wrap_cudaGraphicsMapResources(int count, void** resources, void* stream) {
    return isCardLost ? Status::IllegalAddress
                      : __real_cudaGraphicsMapResources(count, resources, stream);
}

Status __real_cudaGraphicsGLRegisterImage(void**, unsigned, unsigned, unsigned);
Status __wrap_cudaGraphicsGLRegisterImage(void** resource, unsigned texture, unsigned target,
                                          unsigned flags) {
    if (refusesTextures) {
        unreadError = Status::InvalidValue;
        return unreadError;
    }
    return isCardLost ? Status::IllegalAddress
                      : __real_cudaGraphicsGLRegisterImage(resource, texture, target, flags);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
