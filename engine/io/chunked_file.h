#pragma once

#include "engine/data/chunks.h"
#include "engine/io/voxels.h"

/// For readers that can give any box of an image.
namespace voxcaliper::io {

/// One resolution of a file. `read` gives a channel's box as it is stored, from any thread.
struct StoredLevel {
    Size3 size;
    std::function<Buffer(Index channel, const VoxelBox&)> read;
};

/// For a format that decodes all channels together. It keeps the last box, and lets one thread
/// decode at a time.
std::function<Buffer(Index, const VoxelBox&)>
sharedByChannels(std::function<std::vector<Buffer>(const VoxelBox&)> readAll);

/// From the finest level on; one that is no coarser copy of that is left out. 64-bit integers
/// become int32, and reading one that does not fit throws Error.
std::vector<ChannelPtr> chunkedChannels(const std::vector<StoredLevel>& levels, StoredType type,
                                        Index count, const Size3& grain);

} // namespace voxcaliper::io
