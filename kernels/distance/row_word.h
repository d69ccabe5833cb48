#pragma once

#include "kernels/runtime/bits.h"

#include <algorithm>

namespace voxcaliper::kernels::distance {

constexpr int wordBits = 32;

/// Stands for a missing site: further from any voxel than a row is long.
constexpr int farAway = 4 * maxAxisLength;

/// The result of the x pass for 32 voxels of a row, at half a byte each.
struct alignas(16) RowWord {
    std::uint32_t sites;
    /// The x of the last site before these voxels, or -farAway.
    std::int32_t before;
    /// The x of the first site after them, or farAway.
    std::int32_t after;
    /// `sites` from the other end. Only the card fills it in.
    std::uint32_t mirrored = 0;
};

/// The step from `x` to the nearest site of its row, leftwards on a tie. With no site in the row
/// it is at least `maxAxisLength` long.
HOST_DEVICE int stepToSite(const RowWord& word, int x) {
    const int bit = x & (wordBits - 1);
    const std::uint32_t upToHere = word.sites << (wordBits - 1 - bit);
    const std::uint32_t fromHere = word.sites >> bit;
    const int left = upToHere != 0 ? zerosAbove(upToHere) : x - word.before;
    const int right = fromHere != 0 ? lowestBit(fromHere) : word.after - x;
    return left <= right ? -left : right;
}

/// The length of that step, from a word with `mirrored`.
HOST_DEVICE std::uint32_t lengthToSite(const RowWord& word, int x) {
    const int bit = x & (wordBits - 1);
    const std::uint32_t outwards = word.sites << (wordBits - 1 - bit) | word.mirrored << bit;
    // With no bit set, this wraps around to more than any length.
    const auto within = static_cast<std::uint32_t>(highestBit(outwards) ^ (wordBits - 1));
    const auto beyond = static_cast<std::uint32_t>(std::min(x - word.before, word.after - x));
    return std::min<std::uint32_t>(within, beyond);
}

} // namespace voxcaliper::kernels::distance
