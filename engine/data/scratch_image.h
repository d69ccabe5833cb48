#pragma once

#include "engine/data/tiles.h"

namespace voxcaliper {

/// An image on its way into scratch files, tile by tile. Members throw Error where the disk has too
/// little room.
class ScratchImage {
public:
    /// The tiles have that shape, in powers of two.
    ScratchImage(Geometry grid, const Size3& tile);

    /// The part lies over `box`, which holds the tile. The first one says what kind of image it is.
    void write(const VoxelBox& tile, const Image& part, const VoxelBox& box);
    /// Once every tile is written.
    Image finish() const;

private:
    class Blocks;

    Image image_;
    Tiling blocks_;
    std::vector<std::shared_ptr<Blocks>> channels_;
};

} // namespace voxcaliper
