#pragma once

#include "kernels/runtime/grid.h"

#include <bit>

namespace voxcaliper {

/// A bit for each of up to 32 bytes that is not zero, with the first byte's lowest.
HOST_DEVICE std::uint32_t bitsOfBytes(const std::uint8_t* bytes, int count) {
    struct alignas(16) Aligned {
        std::uint32_t words[8];
    };
    std::uint32_t bits = 0;
    if (count == 32 && std::bit_cast<std::uintptr_t>(bytes) % alignof(Aligned) == 0) {
        const Aligned all = *reinterpret_cast<const Aligned*>(bytes);
        for (int i = 0; i < 8; ++i) {
            const std::uint32_t word = all.words[i];
            const std::uint32_t tops = (((word & 0x7f7f7f7fU) + 0x7f7f7f7fU) | word) & 0x80808080U;
            bits |= tops * 0x00204081U >> 28 << 4 * i;
        }
        return bits;
    }
    for (int i = 0; i < count; ++i) {
        bits |= bytes[i] != 0 ? 1U << i : 0;
    }
    return bits;
}

} // namespace voxcaliper
