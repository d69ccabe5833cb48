#include "engine/io/chunked_file.h"

#include "engine/data/scratch_image.h"
#include "engine/data/sketch.h"
#include "engine/data/text.h"
#include "engine/io/opened_file.h"
#include "engine/io/readers.h"

#include <bit>
#include <utility>

namespace voxcaliper::io {

namespace {

Loaded copiedToScratch(const Reader& reader, const Device& device) {
    constexpr Index thickest = 16;
    const Geometry& grid = reader.header.geometry;
    const auto roundedUp = [](Index length) {
        return static_cast<Index>(std::bit_ceil<std::uint64_t>(length));
    };
    // Readers hold a slab up to three times over.
    const Index fitting =
        bytesForATile() / (3 * grid.size[0] * grid.size[1] * bytesOfVoxel(reader.header));
    const Tiling slabs{grid.size,
                       {roundedUp(grid.size[0]), roundedUp(grid.size[1]),
                        std::min(roundedUp(fitting / 2 + 1), thickest)}};
    ScratchImage copy(grid, slabs.shape);
    Loaded whole;
    for (Index number = 0; number < slabs.count(); ++number) {
        device.checkpoint(static_cast<double>(number) / static_cast<double>(slabs.count()));
        const VoxelBox box = slabs.coreOf(number);
        Loaded slab = reader.read({box.low[2], box.size()[2]});
        if (slab.image.geometry.size == grid.size) {
            return slab;
        }
        if (slab.image.type() != reader.header.type() ||
            slab.image.channels.size() != reader.header.channels.size()) {
            throw changedWhileRead();
        }
        copy.write(box, slab.image, box);
        addNotices(whole.notices, slab.notices);
        std::ranges::copy(slab.provenance.files, std::back_inserter(whole.provenance.files));
        whole.provenance.seriesId = slab.provenance.seriesId;
    }
    std::vector<std::filesystem::path>& files = whole.provenance.files;
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
    whole.image = copy.finish();
    return whole;
}

/// Each box costs the whole slices that it touches.
Loaded chunkedBySlices(const Reader& reader) {
    const Size3& size = reader.header.geometry.size;
    const auto readBox = [reader](const VoxelBox& box) {
        const auto [width, height, depth] = reader.header.geometry.size;
        const Index bytes = bytesPerPixel(reader.header.type());
        std::vector<Buffer> channels(reader.header.channels.size());
        for (Buffer& values : channels) {
            values = Device().allocateBytes(voxelCount(box.size()) * bytes);
        }
        for (Index z = box.low[2]; z < box.end[2]; ++z) {
            const Image slice = reader.read({z, 1}).image;
            if (slice.type() != reader.header.type() || slice.channels.size() != channels.size() ||
                slice.geometry.size != Size3{width, height, 1}) {
                throw changedWhileRead();
            }
            for (std::size_t i = 0; i < channels.size(); ++i) {
                copyOverlap(slice.channels[i]->pixels({}).data, {{0, 0, z}, {width, height, z + 1}},
                            channels[i].data(), box, bytes);
            }
        }
        return channels;
    };
    Loaded loaded = reader.read({size[2] / 2, 1});
    loaded.image = reader.header;
    loaded.image.channels =
        chunkedChannels({{size, sharedByChannels(readBox)}}, storedTypeOf(reader.header.type()),
                        std::ssize(reader.header.channels), {size[0], size[1], 1});
    return loaded;
}

/// Errors of later reads name the file too.
ChannelPtr namingItsFile(const Channel& channel, const std::filesystem::path& path) {
    Chunks chunks = *channel.chunks();
    for (Chunks::Level& level : chunks.levels) {
        level.read = [path, read = level.read](const VoxelBox& box) {
            return namingTheFile("read", path, [&] { return read(box); });
        };
    }
    return std::make_shared<Channel>(std::move(chunks));
}

} // namespace

std::function<Buffer(Index, const VoxelBox&)>
sharedByChannels(std::function<std::vector<Buffer>(const VoxelBox&)> readAll) {
    struct Last {
        std::mutex mutex;
        VoxelBox box;
        std::vector<Buffer> channels;
    };
    return [readAll = std::move(readAll), last = std::make_shared<Last>()](Index channel,
                                                                           const VoxelBox& box) {
        const std::scoped_lock lock(last->mutex);
        if (last->channels.empty() || last->box != box) {
            last->channels.clear();
            last->channels = readAll(box);
            last->box = box;
        }
        return last->channels.size() == 1 ? std::exchange(last->channels, {}).front()
                                          : last->channels.at(channel);
    };
}

std::vector<ChannelPtr> chunkedChannels(const std::vector<StoredLevel>& levels, StoredType type,
                                        Index count, const Size3& grain) {
    const PixelType held = standIns(type, 1).front()->type();
    std::vector<ChannelPtr> channels;
    for (Index channel = 0; channel < count; ++channel) {
        Chunks chunks{held, {}, grain};
        for (const StoredLevel& level : levels) {
            if (!chunks.levels.empty() &&
                (std::ranges::min(level.size) < 1 || level.size == chunks.levels.back().size ||
                 !std::ranges::equal(level.size, chunks.levels.back().size, std::less_equal()))) {
                continue;
            }
            chunks.levels.push_back(
                {level.size, [=, read = level.read](const VoxelBox& box) {
                     const ChannelPtr values = channelsFrom(read(channel, box), type).front();
                     if (values->type() != held) {
                         throw Error("It holds 64-bit integers past 2^31, which cannot be read in "
                                     "tiles; save it in 32 bits.");
                     }
                     return values->onHost();
                 }});
        }
        channels.push_back(std::make_shared<Channel>(std::move(chunks)));
    }
    return channels;
}

bool OpenedFile::suitsChunks() const {
    constexpr Index quickBytes = Index{128} << 20;
    const Image& image = reader_->header;
    const Size3& size = image.geometry.size;
    const bool takesSlabs =
        reader_->knowsType && reader_->knowsChannels && size[2] > 1 && !image.segmentation;
    return (reader_->openChunks || takesSlabs) &&
           (!fitsInMemory(size, 3 * bytesOfVoxel(image)) ||
            (header_.levels > 1 && voxelCount(size) * bytesOfVoxel(image) > quickBytes));
}

bool OpenedFile::suitsSketch() const {
    return header_.levels == 1 && (reader_->openChunks || reader_->seeks) && suitsChunks();
}

Loaded OpenedFile::readSketch() const {
    Loaded loaded = reader_->openChunks
                        ? readInChunks()
                        : namingTheFile("open", path_, [&] { return chunkedBySlices(*reader_); });
    loaded.image.valueUnit = header_.valueUnit;
    for (ChannelPtr& channel : loaded.image.channels) {
        channel = reader_->openChunks ? channel : namingItsFile(*channel, path_);
    }
    loaded.image = sketched(loaded.image);
    return loaded;
}

Loaded OpenedFile::readInChunks() const {
    if (digests_) {
        digests_->setPaused(true);
    }
    Loaded loaded = namingTheFile("open", path_, [&] {
        return reader_->openChunks ? reader_->openChunks() : copiedToScratch(*reader_, device_);
    });
    loaded.image.valueUnit = header_.valueUnit;
    for (ChannelPtr& channel : loaded.image.channels) {
        channel = reader_->openChunks ? namingItsFile(*channel, path_) : channel;
    }
    return loaded;
}

} // namespace voxcaliper::io
