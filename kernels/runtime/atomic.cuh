#pragma once

#include "kernels/runtime/grid.h"

#include <cuda/atomic>

/// Relaxed access to values that threads of either back end share.
namespace voxcaliper::shared {

constexpr auto relaxed = cuda::memory_order_relaxed;

template <class T>
HOST_DEVICE auto at(T& value) {
    return cuda::atomic_ref<T, cuda::thread_scope_device>(value);
}

template <class T>
HOST_DEVICE T load(T& value) {
    return at(value).load(relaxed);
}

/// Quicker on the card, where it may not yet show what other blocks have written.
template <class T>
HOST_DEVICE T peek(T& value) {
    return cuda::atomic_ref<T, cuda::thread_scope_block>(value).load(relaxed);
}

template <class T>
HOST_DEVICE void store(T& value, T given) {
    at(value).store(given, relaxed);
}

/// Other blocks may see it late.
template <class T>
HOST_DEVICE void poke(T& value, T given) {
    cuda::atomic_ref<T, cuda::thread_scope_block>(value).store(given, relaxed);
}

template <class T>
HOST_DEVICE void add(T& value, T amount) {
    at(value).fetch_add(amount, relaxed);
}

/// Returns the value before.
template <class T>
HOST_DEVICE T take(T& counter, T amount) {
    return at(counter).fetch_add(amount, relaxed);
}

/// Returns whether the value was `expected`, and is now `given`.
template <class T>
HOST_DEVICE bool replace(T& value, T expected, T given) {
    return at(value).compare_exchange_strong(expected, given, relaxed);
}

// These look first, since most calls change nothing.
template <class T>
HOST_DEVICE void raise(T& value, T least) {
    if (peek(value) < least) {
        at(value).fetch_max(least, relaxed);
    }
}

HOST_DEVICE void setBit(std::uint32_t* words, Index bit) {
    const std::uint32_t mask = 1U << bit % 32;
    if ((peek(words[bit / 32]) & mask) == 0) {
        at(words[bit / 32]).fetch_or(mask, relaxed);
    }
}

/// The end of the chain from `node` in a forest whose roots are their own parents. It halves the
/// chain on the way.
HOST_DEVICE std::uint32_t rootOf(std::uint32_t* parents, std::uint32_t node) {
    for (;;) {
        const std::uint32_t parent = load(parents[node]);
        const std::uint32_t above = parent == node ? node : load(parents[parent]);
        if (above == parent) {
            return parent;
        }
        store(parents[node], above);
        node = above;
    }
}

/// The lower of the two roots becomes that of both.
HOST_DEVICE void unite(std::uint32_t* parents, std::uint32_t a, std::uint32_t b) {
    while ((a = rootOf(parents, a)) != (b = rootOf(parents, b))) {
        const std::uint32_t later = a < b ? b : a;
        if (replace(parents[later], later, a < b ? a : b)) {
            return;
        }
    }
}

} // namespace voxcaliper::shared
