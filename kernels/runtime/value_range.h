#pragma once

#include "kernels/runtime/grid.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

namespace voxcaliper {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Bounds for a length that take in, or leave out, those that equal it but for rounding to float32.
constexpr double inclusive(double length) {
    return length * (1 + 0x1p-21);
}
constexpr double exclusive(double length) {
    return length * (1 - 0x1p-21);
}

/// Both ends belong to it.
struct ValueRange {
    double low;
    double high;

    bool operator==(const ValueRange&) const = default;
};

/// A ValueRange moved inwards to values of T, so that loops compare in T and stay exact.
template <class T>
struct TypedRange {
    T low = 1;
    T high = 0;

    explicit TypedRange(const ValueRange& range) {
        using Limits = std::numeric_limits<T>;
        if constexpr (std::is_floating_point_v<T>) {
            low = static_cast<T>(range.low);
            high = static_cast<T>(range.high);
            low = low < range.low ? std::nextafter(low, Limits::infinity()) : low;
            high = high > range.high ? std::nextafter(high, -Limits::infinity()) : high;
        } else {
            const double first = std::max<double>(std::ceil(range.low), Limits::min());
            const double last = std::min<double>(std::floor(range.high), Limits::max());
            if (first <= last) {
                low = static_cast<T>(first);
                high = static_cast<T>(last);
            }
        }
    }

    HOST_DEVICE bool contains(T value) const { return value >= low && value <= high; }
};

} // namespace voxcaliper
