#pragma once

#include "kernels/runtime/grid.h"

#include <bit>

namespace voxcaliper {

/// 32 when no bit is set.
HOST_DEVICE int zerosAbove(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __clz(static_cast<int>(bits));
#else
    return std::countl_zero(bits);
#endif
}

/// `bits` must not be 0.
HOST_DEVICE int lowestBit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ffs(static_cast<int>(bits)) - 1;
#else
    return std::countr_zero(bits);
#endif
}

HOST_DEVICE int countBits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return std::popcount(bits);
#endif
}

/// -1 when no bit is set.
HOST_DEVICE int highestBit(std::uint32_t bits) {
    return 31 - zerosAbove(bits);
}

/// Rises as a number that is not NaN falls, and is the same for -0 and +0.
HOST_DEVICE std::uint32_t fallingKey(float number) {
    const auto bits = std::bit_cast<std::uint32_t>(number + 0.0F);
    return bits >> 31 != 0 ? bits : bits ^ 0x7fffffffU;
}

HOST_DEVICE float numberOfFallingKey(std::uint32_t key) {
    return std::bit_cast<float>(key >> 31 != 0 ? key : key ^ 0x7fffffffU);
}

} // namespace voxcaliper
