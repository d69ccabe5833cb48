#pragma once

#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/scenes.h"

/// The pixels of a CZI image, which lie in tiles that may overlap.
namespace voxcaliper::io::czi {

constexpr Index segmentHeaderBytes = 32;
enum Compression { Raw = 0, Jpeg = 1, Lzw = 2, JpegXr = 4, Zstd = 5, ZstdWithHeader = 6 };

/// Without its header. Throws Error unless one with that id lies there.
std::string segmentAt(const BinaryFile& file, Index position, std::string_view id);

struct Tile {
    Index position = 0;
    int compression = Raw;
    Index entryBytes = 0;
    Voxel start{};
    /// As it is stored.
    std::array<Index, 2> size{};
    Index channel = 0;
    Index time = 0;
    /// Where tiles overlap, the later one shows.
    Index order = 0;
    /// How many of the image's pixels one of its own spans along a side.
    Index factor = 1;
};

struct Layout {
    StoredType type;
    int samples = 1;
};

/// One level of an image. Any thread may read it.
class Mosaic {
public:
    /// The tiles are placed in the level's own pixels, and count from 0 along every other axis.
    Mosaic(std::shared_ptr<const BinaryFile> file, std::vector<Tile> tiles, const Layout& layout,
           const Size3& size);

    void operator()(const Scene::Target& target) const;
    StoredLevel at(int time) const;

private:
    /// Fills the channels that are not null. What no tile covers is 0.
    void read(const Device& device, int time, const VoxelBox& box,
              const std::vector<char*>& channels) const;
    std::vector<Tile> tilesFor(int time, const VoxelBox& box,
                               const std::vector<char*>& channels) const;

    std::shared_ptr<const BinaryFile> file_;
    /// By time, slice and order.
    std::shared_ptr<const std::vector<Tile>> tiles_;
    Layout layout_;
    Size3 size_;
};

} // namespace voxcaliper::io::czi
