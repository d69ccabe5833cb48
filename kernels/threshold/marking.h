#pragma once

#include "kernels/runtime/value_range.h"
#include "kernels/threshold/threshold.h"

namespace voxcaliper::kernels::threshold {

/// Every threshold and label selection is this one test.
struct Marking {
    ValueRange range;
    bool skipsZero = false;
};

template <class T>
struct Mark {
    TypedRange<T> range;
    bool skipsZero;

    explicit Mark(const Marking& marking) : range(marking.range), skipsZero(marking.skipsZero) {}

    HOST_DEVICE std::uint8_t operator()(T value) const {
        // Without branches, so that the CPU's loop vectorises for every type.
        const auto bit = [](bool test) { return static_cast<std::uint8_t>(test); };
        return bit(value >= range.low) & bit(value <= range.high) &
               (bit(value != 0) | bit(!skipsZero));
    }
};

void markOnCpu(const Device& device, const Pixels& pixels, const Marking& marking,
               std::uint8_t* mask);
void markOnCuda(const Device& device, const Pixels& pixels, const Marking& marking,
                std::uint8_t* mask);

} // namespace voxcaliper::kernels::threshold
