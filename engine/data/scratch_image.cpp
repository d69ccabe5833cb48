#include "engine/data/scratch_image.h"

#include "kernels/runtime/parallel.h"
#include "kernels/runtime/scratch_file.h"
#include "kernels/scratch/packing.h"

namespace voxcaliper {

/// One channel, in blocks that are packed one by one.
class ScratchImage::Blocks {
public:
    Blocks(const Tiling& grid, PixelType type, Index expectedBytes)
        : grid_(grid), type_(type), file_(expectedBytes), places_(grid.count()) {}

    void write(const VoxelBox& tile, const Pixels& values, const VoxelBox& box) {
        forEachBlock(tile, [&](Index number, std::vector<char>& packed) {
            kernels::packBlock(values, box, grid_.coreOf(number), packed);
            places_[number] = {file_.append(packed), std::ssize(packed)};
        });
    }

    Buffer read(const VoxelBox& box) const {
        Buffer values = Device().allocateBytes(voxelCount(box.size()) * bytesPerPixel(type_));
        forEachBlock(box, [&](Index number, std::vector<char>& packed) {
            packed.resize(places_[number].bytes);
            file_.read(places_[number].offset, packed);
            kernels::unpackBlock(packed, grid_.coreOf(number), type_, values.data(), box);
        });
        return values;
    }

    PixelType type() const { return type_; }
    Index bytes() const { return file_.size(); }

private:
    struct Place {
        Index offset;
        Index bytes;
    };

    void forEachBlock(const VoxelBox& box,
                      const std::function<void(Index, std::vector<char>&)>& visit) const {
        VoxelBox blocks;
        for (int axis = 0; axis < 3; ++axis) {
            blocks.low[axis] = box.low[axis] / grid_.shape[axis];
            blocks.end[axis] = divideRoundingUp(box.end[axis], grid_.shape[axis]);
        }
        parallelFor({}, voxelCount(blocks.size()), voxelCount(grid_.shape),
                    [&](Index begin, Index end) {
                        std::vector<char> packed;
                        for (Index i = begin; i < end; ++i) {
                            visit(linearIndex(grid_.counts(), blocks.at(i)), packed);
                        }
                    });
    }

    Tiling grid_;
    PixelType type_;
    platform::ScratchFile file_;
    std::vector<Place> places_;
};

// Blocks are flat, since slices are mostly read along z.
ScratchImage::ScratchImage(Geometry grid, const Size3& tile)
    : image_{std::move(grid)}, blocks_{image_.geometry.size, {}} {
    constexpr Index blockVoxels = 1 << 16;
    auto& [width, height, depth] = blocks_.shape;
    depth = std::min<Index>(tile[2], 16);
    width = std::min<Index>(tile[0], depth < 4 ? 256 : 64);
    height = std::min(tile[1], blockVoxels / (width * depth));
}

void ScratchImage::write(const VoxelBox& tile, const Image& part, const VoxelBox& box) {
    if (channels_.empty()) {
        const Geometry grid = image_.geometry;
        image_ = part;
        image_.geometry = grid;
        image_.channels.clear();
        image_.hasBlanksElsewhere = false;
        // Objects and their background pack well.
        const bool isEven = part.content == Content::Mask || part.content == Content::Labels;
        const Index bytes = voxelCount(grid.size) * bytesPerPixel(part.type()) *
                            std::ssize(part.channels) / (isEven ? 8 : 1);
        for (const ChannelPtr& channel : part.channels) {
            channels_.push_back(std::make_shared<Blocks>(blocks_, channel->type(), bytes));
        }
    }
    for (std::size_t i = 0; i < channels_.size(); ++i) {
        channels_[i]->write(tile, part.channels.at(i)->pixels({}), box);
    }
}

Image ScratchImage::finish() const {
    Image image = image_;
    for (const std::shared_ptr<Blocks>& own : channels_) {
        image.channels.push_back(
            std::make_shared<Channel>(Chunks{own->type(),
                                             {{blocks_.size, std::bind_front(&Blocks::read, own)}},
                                             blocks_.shape,
                                             own->bytes()}));
    }
    return image;
}

} // namespace voxcaliper
