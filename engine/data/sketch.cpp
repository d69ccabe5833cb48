#include "engine/data/sketch.h"

#include "engine/data/levels.h"
#include "engine/data/tiles.h"

namespace voxcaliper {

namespace sketching {
namespace {

/// Halves the longest side until there are no more than that.
Size3 shrunkTo(Size3 size, Index most) {
    while (voxelCount(size) > std::max<Index>(most, 1)) {
        Index& longest = *std::ranges::max_element(size);
        longest = divideRoundingUp(longest, 2);
    }
    return size;
}

/// Cuts `length` into so many equal parts, and gives the middle of one.
Index middleOf(Index part, Index parts, Index length) {
    return (2 * part + 1) * length / (2 * parts);
}

/// The sketch is cut into blocks, and each reads the chunk in its middle. That chunk's nearest
/// slice stands for the others. Far beside it the block is 0, so that a slide shows what has not
/// been read.
struct Blocks {
    Tiling chunks;
    Size3 size;
    Size3 counts;

    VoxelBox chunkOf(Index block) const {
        Voxel place = voxelAt(counts, block);
        for (int axis = 0; axis < 3; ++axis) {
            place[axis] = middleOf(place[axis], counts[axis], chunks.counts()[axis]);
        }
        return chunks.coreOf(linearIndex(chunks.counts(), place));
    }

    void fill(Index block, const Pixels& values, void* sketch) const {
        const VoxelBox chunk = chunkOf(block);
        const Voxel place = voxelAt(counts, block);
        VoxelBox own;
        // Negative for a place that is far from the chunk.
        std::array<std::vector<Index>, 3> nearest;
        for (int axis = 0; axis < 3; ++axis) {
            own.low[axis] = place[axis] * size[axis] / counts[axis];
            own.end[axis] = (place[axis] + 1) * size[axis] / counts[axis];
            for (Index at = own.low[axis]; at < own.end[axis]; ++at) {
                const Index wanted = middleOf(at, size[axis], chunks.size[axis]);
                const Index found = std::clamp(wanted, chunk.low[axis], chunk.end[axis] - 1);
                const bool isNear = std::abs(found - wanted) * size[axis] <= 4 * chunks.size[axis];
                nearest[axis].push_back(isNear || axis == 2 ? found : -1);
            }
        }
        visitPixels(values, [&]<class T>(const T* voxels) {
            for (Index row = 0; row < own.rows(); ++row) {
                const Voxel start = own.rowStart(row);
                const Index y = nearest[1][start[1] - own.low[1]];
                const Index z = nearest[2][start[2] - own.low[2]];
                std::ranges::transform(
                    nearest[0], static_cast<T*>(sketch) + linearIndex(size, start), [&](Index x) {
                        return x < 0 || y < 0 ? T() : voxels[chunk.indexOf({x, y, z})];
                    });
            }
        });
    }
};

} // namespace
} // namespace sketching

Image sketched(Image image) {
    using namespace sketching;
    constexpr Index mostBytesRead = 64 << 20;
    constexpr Index mostChunksRead = 1024;
    const Size3& whole = image.geometry.size;
    Blocks blocks{{whole, image.channels.front()->chunks()->grain},
                  shrunkTo(whole, mostOverviewVoxels / 4)};
    std::ranges::transform(blocks.chunks.counts(), blocks.size, blocks.counts.begin(),
                           std::ranges::min);
    blocks.counts =
        shrunkTo(blocks.counts,
                 std::min(mostChunksRead,
                          mostBytesRead / (voxelCount(blocks.chunks.shape) * bytesOfVoxel(image))));

    std::vector<Buffer> sketches(image.channels.size());
    for (Buffer& sketch : sketches) {
        sketch = Device().allocateBytes(voxelCount(blocks.size) * bytesPerPixel(image.type()));
    }
    for (Index block = 0; block < voxelCount(blocks.counts); ++block) {
        const Image part = partOf(image, blocks.chunkOf(block));
        for (std::size_t i = 0; i < sketches.size(); ++i) {
            blocks.fill(block, part.channels[i]->pixels({}), sketches[i].data());
        }
    }
    for (std::size_t i = 0; i < sketches.size(); ++i) {
        const Image rough = asChunked(
            {{.size = blocks.size}, {std::make_shared<Channel>(sketches[i], image.type())}});
        Chunks chunks = *image.channels[i]->chunks();
        chunks.levels.push_back(rough.channels.front()->chunks()->levels.front());
        chunks.isSketched = true;
        image.channels[i] = std::make_shared<Channel>(std::move(chunks));
    }
    return image;
}

bool isSketch(const Image& image) {
    return image.isChunked() && image.channels.front()->chunks()->isSketched;
}

} // namespace voxcaliper
