#pragma once

#include "engine/data/tiles.h"

#include <span>

namespace voxcaliper::io {

/// An image's rows as flat files hold them, with the channels of a voxel side by side. Of one that
/// is in chunks, only a band of rows is in memory at a time.
class RowReader {
public:
    /// So many readers share the memory.
    explicit RowReader(Image image, Index readers = 1);

    /// The rest of the band that holds this row, where rows count through the slices.
    std::span<char> from(Index row);
    /// Calls `write` with all of them, in pieces.
    void forEachBand(const Device& device, const std::function<void(std::span<char>)>& write);

private:
    Image image_;
    Tiling bands_;
    VoxelBox box_;
    Buffer values_;
};

} // namespace voxcaliper::io
