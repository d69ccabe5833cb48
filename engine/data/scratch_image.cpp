#include "engine/data/scratch_image.h"

#include "engine/data/layer_style.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/scratch_file.h"
#include "kernels/scratch/packing.h"

namespace voxcaliper {

/// One channel, in blocks that are packed one by one.
class ScratchImage::Blocks {
public:
    Blocks(const Tiling& grid, PixelType type, Index expectedBytes, bool notesRange)
        : grid_(grid), type_(type), notesRange_(notesRange), file_(expectedBytes),
          places_(grid.count()) {}

    void write(const VoxelBox& tile, const Pixels& values, const VoxelBox& box) {
        forEachBlock(tile, [&](Index number, std::vector<char>& packed) {
            kernels::packBlock(values, box, grid_.coreOf(number), packed);
            noteRange(number, packed);
            places_[number] =
                kept_ ? Place{kept_->append(packed), std::ssize(packed), checksumOf(packed)}
                      : Place{file_.append(packed), std::ssize(packed)};
        });
    }

    Buffer read(const VoxelBox& box) const {
        Buffer values = Device().allocateBytes(voxelCount(box.size()) * bytesPerPixel(type_));
        forEachBlock(box, [&](Index number, std::vector<char>& packed) {
            packed.resize(places_[number].bytes);
            (places_[number].checksum != 0 ? *kept_ : file_).read(places_[number].offset, packed);
            kernels::unpackBlock(packed, grid_.coreOf(number), type_, values.data(), box);
        });
        return values;
    }

    bool keep(const std::filesystem::path& path) {
        kept_ = kept_ ? std::move(kept_) : platform::ScratchFile::named(path);
        return kept_ != nullptr;
    }

    void addPlaces(const VoxelBox& tile, std::string& places) const {
        const VoxelBox blocks = blocksOf(tile);
        for (Index i = 0; i < voxelCount(blocks.size()); ++i) {
            const Place& place = places_[linearIndex(grid_.counts(), blocks.at(i))];
            places.append(reinterpret_cast<const char*>(&place), sizeof place);
        }
    }

    /// Takes its own from the front of `places`.
    bool restore(const VoxelBox& tile, std::string_view& places) {
        const VoxelBox blocks = blocksOf(tile);
        std::vector<char> packed;
        for (Index i = 0; i < voxelCount(blocks.size()); ++i) {
            const Index number = linearIndex(grid_.counts(), blocks.at(i));
            Place& place = places_[number] = {};
            places.remove_prefix(places.copy(reinterpret_cast<char*>(&place), sizeof place));
            if (place.offset + place.bytes > kept_->size()) {
                return false;
            }
            packed.resize(place.bytes);
            kept_->read(place.offset, packed);
            if (checksumOf(packed) != place.checksum) {
                return false;
            }
            noteRange(number, packed);
        }
        return true;
    }

    PixelType type() const { return type_; }
    /// Only its minimum and maximum are those of the voxels. Empty unless the range is noted.
    const kernels::Statistics& range() const { return range_; }
    Index bytes() const { return file_.size() + (kept_ ? kept_->size() : 0); }

private:
    struct Place {
        Index offset;
        Index bytes;
        /// 0 for a block that is not in the kept file.
        std::size_t checksum;
    };

    static std::size_t checksumOf(const std::vector<char>& packed) {
        return std::hash<std::string_view>()({packed.data(), packed.size()}) | 1;
    }

    void noteRange(Index number, const std::vector<char>& packed) {
        if (notesRange_) {
            const kernels::Statistics own = kernels::statistics(
                {}, kernels::valuesInBlock(packed, grid_.coreOf(number), type_));
            const std::scoped_lock lock(mutex_);
            range_.add(own);
        }
    }

    VoxelBox blocksOf(const VoxelBox& box) const {
        VoxelBox blocks;
        for (int axis = 0; axis < 3; ++axis) {
            blocks.low[axis] = box.low[axis] / grid_.shape[axis];
            blocks.end[axis] = divideRoundingUp(box.end[axis], grid_.shape[axis]);
        }
        return blocks;
    }

    void forEachBlock(const VoxelBox& box,
                      const std::function<void(Index, std::vector<char>&)>& visit) const {
        const VoxelBox blocks = blocksOf(box);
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
    bool notesRange_;
    std::mutex mutex_;
    kernels::Statistics range_;
    platform::ScratchFile file_;
    std::unique_ptr<platform::ScratchFile> kept_;
    std::vector<Place> places_;
};

// Blocks are flat, since slices are mostly read along z.
ScratchImage::ScratchImage(Geometry grid, const Size3& tile, std::filesystem::path stem)
    : image_{std::move(grid)}, blocks_{image_.geometry.size, {}}, stem_(std::move(stem)) {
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
        std::error_code absent;
        const auto each = static_cast<Index>(std::filesystem::file_size(fileOf(0), absent));
        const Index there = absent || stem_.empty() ? 0 : each * std::ssize(part.channels);
        const bool isMap = !isInteger(part.type()) && !part.window &&
                           part.content != Content::Intensity && part.content != Content::Colour;
        for (const ChannelPtr& channel : part.channels) {
            channels_.push_back(
                std::make_shared<Blocks>(blocks_, channel->type(), bytes - there, isMap));
        }
    }
    for (std::size_t i = 0; i < channels_.size(); ++i) {
        channels_[i]->write(tile, part.channels.at(i)->pixels({}), box);
    }
}

std::filesystem::path ScratchImage::fileOf(std::size_t channel) const {
    return stem_.string() + '.' + std::to_string(channel) + ".voxels";
}

bool ScratchImage::keep() {
    for (std::size_t i = 0; i < channels_.size(); ++i) {
        if (!channels_[i]->keep(fileOf(i))) {
            return false;
        }
    }
    return true;
}

std::string ScratchImage::placesOf(const VoxelBox& tile) const {
    std::string places;
    for (const std::shared_ptr<Blocks>& channel : channels_) {
        channel->addPlaces(tile, places);
    }
    return places;
}

bool ScratchImage::restore(const VoxelBox& tile, std::string_view& places) {
    return std::ranges::all_of(channels_, [&](const std::shared_ptr<Blocks>& channel) {
        return channel->restore(tile, places);
    });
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
    if (channels_.size() == 1 && channels_.front()->range().count > 0) {
        image.window = automaticWindow(image, {channels_.front()->range()});
    }
    return image;
}

} // namespace voxcaliper
