#pragma once

#include "kernels/runtime/device.h"

#include <atomic>

namespace voxcaliper {

/// Returns the value before. Any thread of either back end may add to the same counter.
template <class T>
HOST_DEVICE T addAtomically(T* counter, T amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(counter, amount);
#else
    return std::atomic_ref(*counter).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// Where many threads append, in no set order. What does not fit is still counted.
template <class T>
struct Sink {
    using Count = unsigned long long;

    T* values;
    Count* count;
    Count capacity;

    HOST_DEVICE void add(const T* first, Count number = 1) const {
        const Count place = addAtomically(count, number);
        for (Count i = 0; i < number && place + i < capacity; ++i) {
            values[place + i] = first[i];
        }
    }
};

template <class T>
struct List {
    Buffer buffer;
    Index count = 0;

    const T* data() const { return buffer.data<T>(); }

    std::vector<T> onHost(const Device& device) const {
        std::vector<T> values(count);
        if (count > 0) {
            device.readWhenFinished(buffer, values.data(), 0, count * Index{sizeof(T)});
        }
        return values;
    }
};

/// Everything that `fill` puts into a Sink. It runs a second time if `expected` was too few.
template <class T, class Fill>
List<T> collect(const Device& device, Index expected, const Fill& fill) {
    using Count = Sink<T>::Count;
    for (Index capacity = expected + 1;;) {
        const Buffer values = device.allocate<T>(capacity);
        const Buffer counter = device.zeroedBytes(sizeof(Count));
        fill(Sink<T>{values.data<T>(), counter.data<Count>(), static_cast<Count>(capacity)});
        const auto count = static_cast<Index>(device.download<Count>(counter).front());
        if (count <= capacity) {
            return {values, count};
        }
        capacity = count;
    }
}

} // namespace voxcaliper
