#pragma once

#include "kernels/runtime/grid.h"

#include <bit>
#include <cmath>
#include <limits>

/// The two back ends' libraries round differently. These take only the four basic operations, so
/// they give the same bits on both, to within a few units in the last place of the true value.
namespace voxcaliper::portable {

constexpr float floatInfinity = std::numeric_limits<float>::infinity();
/// The logarithm of 2, in a part that multiplies exactly and the rest.
constexpr float ln2High = 355.0F / 512;
constexpr float ln2Low = -2.12194440e-4F;

HOST_DEVICE float exp(float x) {
    const float held = x > -105 ? (x < 89 ? x : 89) : -105;
    const float whole = floorf(held * 1.442695F + 0.5F); // NOLINT(modernize-use-std-numbers)
    const float r = held - whole * ln2High - whole * ln2Low;
    const float series =
        1 +
        r * (1 +
             r * (1.0F / 2 +
                  r * (1.0F / 6 +
                       r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)))))));
    // In two factors, since the whole power may be past a float's range.
    const int half = static_cast<int>(whole) >> 1;
    const float result = series * std::bit_cast<float>((half + 127) << 23) *
                         std::bit_cast<float>((static_cast<int>(whole) - half + 127) << 23);
    return std::isnan(x) ? x : result;
}

HOST_DEVICE float log(float x) {
    constexpr std::uint32_t rootOfHalf = 0x3f3504f3;
    const bool isTiny = x < std::numeric_limits<float>::min();
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(isTiny ? x * 0x1p24F : x) - rootOfHalf;
    const auto power = static_cast<float>((static_cast<int>(bits) >> 23) - (isTiny ? 24 : 0));
    const auto rest = std::bit_cast<float>((bits & 0x7fffff) + rootOfHalf);
    const float s = (rest - 1) / (rest + 1);
    const float q = s * s;
    const float result =
        2 * s * (1 + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7 + q * (1.0F / 9))))) +
        power * ln2Low + power * ln2High;
    const float special = x == 0  ? -floatInfinity
                          : x > 0 ? x
                                  : std::numeric_limits<float>::quiet_NaN();
    return x > 0 && x < floatInfinity ? result : special;
}

} // namespace voxcaliper::portable
