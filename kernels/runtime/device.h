#pragma once

#include "kernels/runtime/grid.h"

#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

namespace voxcaliper {

class CudaContext;

/// Shared, uninitialised memory on the host or on a card. Any thread may release it.
class Buffer {
public:
    Buffer() = default;
    Buffer(std::shared_ptr<void> memory, Index bytes, std::shared_ptr<CudaContext> cuda)
        : cuda_(std::move(cuda)), memory_(std::move(memory)), bytes_(bytes) {}

    template <class T = void>
    T* data() const {
        return static_cast<T*>(memory_.get());
    }
    Index bytes() const { return bytes_; }
    bool isOnCard() const { return cuda_ != nullptr; }
    explicit operator bool() const { return memory_ != nullptr; }

    /// Copies finished contents to the host from any thread, without waiting for other work.
    void read(void* host, Index offset, Index bytes) const;

private:
    std::shared_ptr<CudaContext> cuda_;
    std::shared_ptr<void> memory_;
    Index bytes_ = 0;
};

/// Caps below a card's own, to stand in for a smaller card.
struct CardLimits {
    Index memoryBytes = std::numeric_limits<Index>::max();
    Index sharedMemoryBytes = std::numeric_limits<Index>::max();
    /// Of released blocks that wait for a request of their size.
    Index spareBytes = Index{32} << 20;
};

/// Where kernels run and take their memory: the CPU by default, or one stream of a card.
/// Copies share the stream. CUDA work is only queued until `finish` is called.
class Device {
public:
    /// Told the finished share of the current kernel between its passes. Throws to cancel.
    using Watcher = std::function<void(double)>;

    /// Throws Error, with the reason, when there is no usable card.
    static Device cuda(int ordinal = 0, const CardLimits& limits = {});
    /// Likewise in another library's stream, which must outlive the device and its buffers.
    static Device inStream(int ordinal, std::uintptr_t stream);

    bool isCuda() const { return cuda_ != nullptr; }
    const CudaContext& cudaContext() const { return *cuda_; }
    std::string name() const;
    Index memoryBytes() const;
    /// Of all its buffers there; 0 for the CPU.
    Index bytesOnCard() const;
    /// The most that those have been.
    Index peakBytesOnCard() const;

    Buffer allocateBytes(Index bytes) const;
    Buffer zeroedBytes(Index bytes) const;
    Buffer upload(const void* host, Index bytes) const;
    /// Both take memory that is on this device already.
    Buffer copyOf(const void* data, Index bytes) const;
    Buffer adopt(std::shared_ptr<void> memory, Index bytes) const {
        return {std::move(memory), bytes, cuda_};
    }
    void finish() const;
    /// `finish` and then `Buffer::read`, with only one wait for a few bytes.
    void readWhenFinished(const Buffer& buffer, void* host, Index offset, Index bytes) const;

    template <class T>
    Buffer allocate(Index count) const {
        return allocateBytes(count * Index{sizeof(T)});
    }
    template <class T>
    Buffer upload(const std::vector<T>& values) const {
        return upload(values.data(), std::ssize(values) * Index{sizeof(T)});
    }
    template <class T>
    std::vector<T> download(const Buffer& buffer) const {
        std::vector<T> values(buffer.bytes() / sizeof(T));
        readWhenFinished(buffer, values.data(), 0, buffer.bytes());
        return values;
    }

    Device watchedBy(Watcher watcher) const;
    /// The CPU, with the same watcher.
    Device cpu() const;
    /// A device whose progress from 0 to 1 counts as `from` to `to` of this one's.
    Device share(double from, double to) const;
    void checkpoint(double finishedShare) const;

private:
    std::shared_ptr<CudaContext> cuda_;
    Watcher watcher_;
};

/// Work on a card selects it for the thread. At its end, this selects the earlier one again, for
/// the sake of other libraries.
class KeepCurrentCard {
public:
    explicit KeepCurrentCard(bool usesCard);
    ~KeepCurrentCard();
    KeepCurrentCard(const KeepCurrentCard&) = delete;
    KeepCurrentCard& operator=(const KeepCurrentCard&) = delete;

private:
    int ordinal_ = -1;
};

} // namespace voxcaliper
