#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// A channel's voxels where they are not in memory: in a file, in scratch files, or as a function
/// of other channels.
struct Chunks {
    struct Level {
        Size3 size;
        /// Gives a box of it in host memory. Any thread may call it, and it may throw Error.
        std::function<Buffer(const VoxelBox&)> read;
    };

    PixelType type;
    /// The voxels themselves, and then any coarser copies, which serve only to be looked at.
    std::vector<Level> levels;
    /// Any voxel costs as much to read as the box of this shape that holds it.
    Size3 grain{1, 1, 1};
    /// On the disk.
    Index scratchBytes = 0;
    /// Whether the last level was made from a few samples, until a pass has made the real ones.
    bool isSketched = false;

    const Size3& size() const { return levels.front().size; }
};

constexpr Index maxChunkedAxisLength = Index{1} << 21;

/// As `checkSize`, with the wider limits of an image that stays in chunks.
void checkChunkedSize(const Size3& size);

/// Of all its channels.
Index bytesOfVoxel(const Image& image);

/// The image with channels that are read in parts, whether or not its own are in memory.
Image asChunked(Image image);

/// Copies what two boxes of values share, which must be something.
void copyOverlap(const void* values, const VoxelBox& from, void* target, const VoxelBox& to,
                 Index bytesEach);

/// A box of the image, in host memory. It keeps its place in space.
Image partOf(const Image& image, const VoxelBox& box);

/// A box of a chunked image, which stays in chunks.
Image croppedChunks(const Image& image, const VoxelBox& box);

/// Gets the same box of each input, in host memory.
using PartFunction = std::function<Image(const std::vector<Image>& parts)>;

/// A chunked image whose voxels are worked out whenever they are read, each from the same voxel of
/// the inputs. It has the levels that they share. The function runs on any thread, and later.
Image mapped(const std::vector<Image>& inputs, const PartFunction& function);

/// Likewise where the result also depends on the box.
Image mappedByPlace(const Image& input,
                    const std::function<Image(const Image&, const VoxelBox&)>& function);

} // namespace voxcaliper
