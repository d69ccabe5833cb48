#include "kernels/runtime/device.h"

#include "kernels/runtime/cuda_context.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace voxcaliper {

void Buffer::read(void* host, Index offset, Index bytes) const {
    if (bytes == 0) {
        return;
    }
    const std::byte* source = data<std::byte>() + offset;
    if (!cuda_) {
        std::memcpy(host, source, bytes);
        return;
    }
    cuda_->bindThread();
    checkCuda(cudaMemcpyAsync(host, source, bytes, cudaMemcpyDeviceToHost, cudaStreamPerThread),
              "copying from the GPU");
    checkCuda(cudaStreamSynchronize(cudaStreamPerThread), "copying from the GPU");
}

Device Device::cuda(int ordinal, const CardLimits& limits) {
    Device device;
    device.cuda_ = std::make_shared<CudaContext>(ordinal, limits);
    return device;
}

Device Device::inStream(int ordinal, std::uintptr_t stream) {
    Device device;
    device.cuda_ =
        std::make_shared<CudaContext>(ordinal, CardLimits(), std::bit_cast<cudaStream_t>(stream));
    return device;
}

std::string Device::name() const {
    if (cuda_) {
        return cuda_->name();
    }
    const int threads = threadCount();
    return fmt::format("{} thread{}", threads, threads == 1 ? "" : "s");
}

Index Device::memoryBytes() const {
    return cuda_ ? cuda_->memoryBytes() : platform::totalMemory();
}

Index Device::bytesOnCard() const {
    return cuda_ ? cuda_->usedBytes() : 0;
}

Index Device::peakBytesOnCard() const {
    return cuda_ ? cuda_->peakBytes() : 0;
}

Buffer Device::allocateBytes(Index bytes) const {
    if (!cuda_) {
        return {platform::allocate(bytes), bytes, nullptr};
    }
    const auto release = [cuda = cuda_, bytes](void* memory) { cuda->release(memory, bytes); };
    return {std::shared_ptr<void>(cuda_->allocate(bytes), release), bytes, cuda_};
}

Buffer Device::zeroedBytes(Index bytes) const {
    Buffer buffer = allocateBytes(bytes);
    if (cuda_) {
        checkCuda(cudaMemsetAsync(buffer.data(), 0, bytes, cuda_->stream()), "clearing memory");
    } else {
        std::memset(buffer.data(), 0, bytes);
    }
    return buffer;
}

Buffer Device::upload(const void* host, Index bytes) const {
    Buffer buffer = allocateBytes(bytes);
    if (bytes == 0) {
        return buffer;
    }
    if (cuda_) {
        // Pageable memory is staged before this returns, so the caller may free it at once.
        checkCuda(
            cudaMemcpyAsync(buffer.data(), host, bytes, cudaMemcpyHostToDevice, cuda_->stream()),
            "copying to the GPU");
    } else {
        std::memcpy(buffer.data(), host, bytes);
    }
    return buffer;
}

Buffer Device::copyOf(const void* data, Index bytes) const {
    if (!cuda_) {
        return upload(data, bytes);
    }
    Buffer buffer = allocateBytes(bytes);
    checkCuda(
        cudaMemcpyAsync(buffer.data(), data, bytes, cudaMemcpyDeviceToDevice, cuda_->stream()),
        "copying within the GPU");
    return buffer;
}

void Device::finish() const {
    if (cuda_) {
        checkCuda(cudaStreamSynchronize(cuda_->stream()), "computing");
    }
}

void Device::readWhenFinished(const Buffer& buffer, void* host, Index offset, Index bytes) const {
    if (cuda_ && buffer.isOnCard() && bytes <= CudaContext::fewBytes) {
        cuda_->readFew(host, buffer.data<std::byte>() + offset, bytes);
        return;
    }
    finish();
    buffer.read(host, offset, bytes);
}

Device Device::watchedBy(Watcher watcher) const {
    Device device;
    device.cuda_ = cuda_;
    device.watcher_ = std::move(watcher);
    return device;
}

Device Device::cpu() const {
    return Device().watchedBy(watcher_);
}

Device Device::share(double from, double to) const {
    return watchedBy(
        [whole = *this, from, to](double share) { whole.checkpoint(from + share * (to - from)); });
}

void Device::checkpoint(double finishedShare) const {
    if (watcher_) {
        watcher_(finishedShare);
    }
}

KeepCurrentCard::KeepCurrentCard(bool usesCard) {
    if (usesCard) {
        cudaGetDevice(&ordinal_);
    }
}

KeepCurrentCard::~KeepCurrentCard() {
    if (int now = 0; ordinal_ >= 0 && cudaGetDevice(&now) == cudaSuccess && now != ordinal_) {
        cudaSetDevice(ordinal_);
    }
}

} // namespace voxcaliper
