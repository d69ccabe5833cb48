#pragma once

#include "kernels/runtime/device.h"

/// The distance transform of a mask that is never held whole. Only its first pass looks along x, so
/// a slab of columns needs no more of the rest than each row's nearest site on either side. The
/// bits are those of `distanceTransform`.
namespace voxcaliper::kernels {

/// A bit for each voxel that is not zero, in words of 32 along x. Both are in host memory.
void packMask(const Device& device, const std::uint8_t* mask, const Size3& size,
              std::uint32_t* words);

/// Some of those words, of every row.
struct BitSlab {
    Size3 whole;
    Index firstWord;
    Index words;
    /// In host memory.
    const std::uint32_t* bits;
    /// Whether distances lead to the voxels that are not zero.
    bool sitesAreSet;
};

/// For each row, the x of its nearest site on one side, while there is none.
std::vector<std::int32_t> noSites(const Size3& whole, bool isAfter);

/// Turns each row's first site after the slab into its first in or after it.
void carryBack(const BitSlab& slab, std::vector<std::int32_t>& after);

/// One side's distances in a slab.
class SlabDistances {
public:
    /// It moves `before` on to the slab's end.
    SlabDistances(const Device& device, const BitSlab& slab, std::vector<std::int32_t>& before,
                  const std::int32_t* after);

    /// Of columns that count from the slab's first, and that start a word or lie within one. With
    /// `leavesSitesAlone`, the output keeps what it holds at the sites.
    void measure(const Device& device, const Vec3& spacing, Index first, Index columns, float sign,
                 bool leavesSitesAlone, float* output) const;

private:
    Size3 whole_;
    Index words_;
    Buffer rowWords_;
};

} // namespace voxcaliper::kernels
