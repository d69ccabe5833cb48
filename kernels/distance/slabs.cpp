#include "kernels/distance/slabs.h"

#include "kernels/distance/transform.h"
#include "kernels/runtime/parallel.h"

#include <cstring>

namespace voxcaliper::kernels {

using distance::farAway;
using distance::wordBits;

namespace {

std::uint32_t sitesIn(const BitSlab& slab, Index row, Index word) {
    const std::uint32_t bits = slab.bits[row * slab.words + word];
    const Index voxels =
        std::min<Index>(wordBits, slab.whole[0] - (slab.firstWord + word) * wordBits);
    return slab.sitesAreSet ? bits : ~bits & ~0U >> (wordBits - voxels);
}

std::uint32_t mirrored(std::uint32_t bits) {
    bits = (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
    bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
    return __builtin_bswap32((bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU));
}

/// Eight voxels of 0 or 1.
std::uint32_t bitsOf(const std::uint8_t* voxels, Index count) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, voxels, count);
    return static_cast<std::uint32_t>(eight * 0x0102040810204080U >> 56);
}

} // namespace

void packMask(const Device& device, const std::uint8_t* mask, const Size3& size,
              std::uint32_t* words) {
    const Index width = size[0];
    const Index each = distance::wordsOfRow(width);
    parallelFor(device, size[1] * size[2], width, [&](Index begin, Index end) {
        std::fill(words + begin * each, words + end * each, 0);
        for (Index row = begin; row < end; ++row) {
            const std::uint8_t* voxels = mask + row * width;
            for (Index x = 0; x < width; x += 8) {
                words[row * each + x / wordBits] |=
                    (x + 8 <= width ? bitsOf(voxels + x, 8) : bitsOf(voxels + x, width - x))
                    << x % wordBits;
            }
        }
    });
}

std::vector<std::int32_t> noSites(const Size3& whole, bool isAfter) {
    std::vector<std::int32_t> none(whole[1] * whole[2], isAfter ? farAway : -farAway);
    return none;
}

void carryBack(const BitSlab& slab, std::vector<std::int32_t>& after) {
    for (Index row = 0; row < std::ssize(after); ++row) {
        for (Index word = slab.words - 1; word >= 0; --word) {
            if (const std::uint32_t sites = sitesIn(slab, row, word); sites != 0) {
                after[row] = static_cast<int>(slab.firstWord + word) * wordBits + lowestBit(sites);
            }
        }
    }
}

SlabDistances::SlabDistances(const Device& device, const BitSlab& slab,
                             std::vector<std::int32_t>& before, const std::int32_t* after)
    : whole_(slab.whole), words_(slab.words),
      rowWords_(Device().allocate<distance::RowWord>(std::ssize(before) * words_)) {
    const auto start = static_cast<int>(slab.firstWord) * wordBits;
    parallelFor(device.cpu(), std::ssize(before), 8 * words_, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            auto* own = rowWords_.data<distance::RowWord>() + row * words_;
            for (int word = 0; word < words_; ++word) {
                const std::uint32_t sites = sitesIn(slab, row, word);
                own[word] = {sites, before[row] - start, 0, mirrored(sites)};
                before[row] =
                    sites != 0 ? start + word * wordBits + highestBit(sites) : before[row];
            }
            for (int word = static_cast<int>(words_) - 1, next = after[row] - start; word >= 0;
                 --word) {
                own[word].after = next;
                next = own[word].sites != 0 ? word * wordBits + lowestBit(own[word].sites) : next;
            }
        }
    });
    if (device.isCuda()) {
        rowWords_ = device.upload(rowWords_.data(), rowWords_.bytes());
    }
}

void SlabDistances::measure(const Device& device, const Vec3& spacing, Index first, Index columns,
                            float sign, bool leavesSitesAlone, float* output) const {
    (device.isCuda() ? distance::transformOnCuda
                     : distance::transformOnCpu)(device, {rowWords_.data<distance::RowWord>(),
                                                          whole_,
                                                          distance::integerWeights(whole_, spacing),
                                                          static_cast<int>(first),
                                                          columns,
                                                          {output},
                                                          sign,
                                                          leavesSitesAlone,
                                                          static_cast<int>(words_)});
}

} // namespace voxcaliper::kernels
