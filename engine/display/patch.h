#pragma once

#include "engine/data/image.h"

#include <span>

/// The part of an image that a slice view shows, for images that no texture holds whole.
namespace voxcaliper {

/// A box of blocks of voxels, each of which its middle voxel stands for.
struct Patch {
    Voxel first{};
    /// In blocks.
    Size3 size{};
    /// The voxels along each side of a block.
    Size3 stride{1, 1, 1};

    bool operator==(const Patch&) const = default;

    /// With blocks about as long along each axis as along the one that is most reduced. A pyramid's
    /// levels have such voxels, and one finer axis would take a whole finer level to read.
    Patch evenedIn(const Geometry& whole) const;
    /// Where its blocks lie, in an image on `whole`.
    Geometry gridIn(const Geometry& whole) const;
    /// The same blocks of an image, in its own type.
    Image cutFrom(const Image& whole) const;
    /// One that is in chunks may give them from a coarser level, and may throw Error.
    ChannelPtr cutFrom(const Channel& channel, const Size3& wholeSize) const;
};

/// The finest one within the limits that has every voxel between the positions. Blocks start at
/// multiples of their size, so a picture does not shimmer as it is panned.
Patch patchAround(const Geometry& grid, std::span<const Vec3> positions, Index mostBlocks,
                  Index longestAxis);

} // namespace voxcaliper
