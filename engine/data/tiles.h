#pragma once

#include "engine/data/chunks.h"

/// Work on images that memory cannot hold, tile by tile. No result depends on the tiles' shape.
namespace voxcaliper {

/// Makes every image of more voxels count as too large for memory, and keeps tiles about as small.
/// It holds for the whole process, so that tests can tile small images; 0 ends it.
void limitTiles(Index voxels);

/// Whether so many voxels are sure to fit, at so many bytes each.
bool fitsInMemory(const Size3& size, Index bytesEach);

/// Whether it is in chunks, or some step might not find room for its work on it.
bool mayNeedTiles(const Image& image);
/// With room for the most that any step needs, and for the results of the others.
bool fitsEasily(const Image& image);

/// What one tile and the work on it may take.
Index bytesForATile();

/// Equal boxes that cover an image, numbered in raster order. The last along an axis may be short.
struct Tiling {
    Size3 size;
    /// Powers of two.
    Size3 shape;
    Size3 halo{};

    /// The largest tiles of the images, which share one grid, that fit beside `workBytes` for each
    /// voxel. Throws Error where even those of the `least` shape do not.
    static Tiling of(const std::vector<Image>& images, const Size3& halo, Index workBytes,
                     const Size3& least = {32, 16, 16});

    Size3 counts() const;
    Index count() const { return voxelCount(counts()); }
    Index numberOf(const Voxel& voxel) const;
    VoxelBox coreOf(Index number) const;
    /// With its halo, within the image.
    VoxelBox boxOf(Index number) const;
};

/// The voxels that a length reaches along each axis, and one more.
Size3 haloFor(const Geometry& grid, double length);

struct Tile {
    Index number;
    VoxelBox core;
    VoxelBox box;
    /// Each image's box, in host memory.
    std::vector<Image> parts;
};

using TileVisitor = std::function<void(const Device&, const Tile&)>;

/// In raster order. The next tile is read while one is visited.
void forEachTile(const Device& device, const Tiling& tiling, const std::vector<Image>& images,
                 const TileVisitor& visit);

/// Only the tiles that hold one of the voxels. `visit` also gets the places of those in the list.
void forTilesWith(
    const Device& device, const Tiling& tiling, const std::vector<Image>& images,
    const std::vector<Index>& voxels,
    const std::function<void(const Device&, const Tile&, const std::vector<Index>&)>& visit);

/// Gives the images for a tile's box, on any device.
using TileFunction = std::function<std::vector<Image>(const Device&, const Tile&)>;

/// Runs a filter that looks no farther than `reach`, and puts its result together in scratch files.
Image filteredInTiles(const Device& device, const Image& image, double reach, Index workBytes,
                      const std::function<Image(const Device&, const Image&)>& filter);

} // namespace voxcaliper
