#pragma once

#include "engine/data/tiles.h"

#include <filesystem>

namespace voxcaliper {

/// An image on its way into scratch files, tile by tile. Members throw Error where the disk has too
/// little room.
class ScratchImage {
public:
    /// The tiles have that shape, in powers of two. The files of `keep` start with `stem`.
    ScratchImage(Geometry grid, const Size3& tile, std::filesystem::path stem = {});

    /// The part lies over `box`, which holds the tile. The first one says what kind of image it is.
    void write(const VoxelBox& tile, const Image& part, const VoxelBox& box);
    /// Once every tile is written. A map of real numbers gets the window that it would have in
    /// memory, since its coarser levels miss the extremes.
    Image finish() const;

    /// After the first tile: the next go into files that outlive the process, behind what an
    /// earlier one has left there. Returns false where it cannot have them.
    bool keep();
    /// Where a tile lies in those files, with checksums.
    std::string placesOf(const VoxelBox& tile) const;
    /// Takes a tile as an earlier process has written it, with its places from the front of these.
    /// Returns false where it is not intact.
    bool restore(const VoxelBox& tile, std::string_view& places);

private:
    class Blocks;

    std::filesystem::path fileOf(std::size_t channel) const;

    Image image_;
    Tiling blocks_;
    std::filesystem::path stem_;
    std::vector<std::shared_ptr<Blocks>> channels_;
};

} // namespace voxcaliper
