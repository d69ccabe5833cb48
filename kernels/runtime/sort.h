#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper {

struct Sorted {
    Buffer sortedKeys;
    Buffer sortedPlaces;

    const std::uint32_t* keys() const { return sortedKeys.data<std::uint32_t>(); }
    /// Where each key stood before, or else what it carried.
    const std::uint32_t* places() const { return sortedPlaces.data<std::uint32_t>(); }
};

/// Queues a stable sort of 1 to 2^31 keys by their lowest `bits`. Each may carry a value along.
Sorted sortOnCard(const Device& device, const std::uint32_t* keys, Index count, int bits,
                  const std::uint32_t* carried = nullptr);

} // namespace voxcaliper
