#include "engine/io/opened_file.h"

#include "engine/data/grids.h"
#include "engine/io/digests.h"
#include "engine/io/json.h"
#include "engine/io/readers.h"

#include <fmt/format.h>

#include <cstring>

namespace voxcaliper::io {

namespace {

void checkRegion(const VoxelRegion& region, const Size3& size) {
    for (int axis = 0; axis < 3; ++axis) {
        if (region.low[axis] < 0 || region.low[axis] > region.high[axis] ||
            region.high[axis] >= size[axis]) {
            throw Error(fmt::format("It has no region from {} to {} along {}: its voxels run from "
                                    "0 to {}.",
                                    region.low[axis], region.high[axis], "xyz"[axis],
                                    size[axis] - 1));
        }
    }
}

ChannelPtr cutOut(const ChannelPtr& channel, const Size3& from, const Voxel& low,
                  const Size3& size) {
    if (!channel || size == from) {
        return channel;
    }
    const Index bytes = bytesPerPixel(channel->type());
    const auto* values = static_cast<const char*>(channel->pixels({}).data);
    const Buffer part = Device().allocateBytes(voxelCount(size) * bytes);
    for (Index row = 0; row < size[1] * size[2]; ++row) {
        const Voxel start{low[0], low[1] + row % size[1], low[2] + row / size[1]};
        std::memcpy(part.data<char>() + row * size[0] * bytes,
                    values + linearIndex(from, start) * bytes, size[0] * bytes);
    }
    return std::make_shared<Channel>(part, channel->type());
}

Loaded readRegion(const Reader& reader, const VoxelRegion& region) {
    const Geometry& whole = reader.header.geometry;
    Voxel low = region.low;
    Loaded loaded = reader.read({low[2], region.high[2] - low[2] + 1});
    Image& image = loaded.image;
    const Size3 from = image.geometry.size;
    image.geometry = partOf(whole, low, region.high);
    low[2] = from[2] == whole.size[2] ? low[2] : 0;
    for (ChannelPtr& channel : image.channels) {
        channel = cutOut(channel, from, low, image.geometry.size);
    }
    image.paletteIndices = cutOut(image.paletteIndices, from, low, image.geometry.size);
    return loaded;
}

} // namespace

ImageHeader headerOf(const Image& image) {
    return {.geometry = image.geometry,
            .type = image.type(),
            .channels = static_cast<int>(image.channels.size()),
            .channelNames = image.channelNames,
            .timepoints = image.timepoints,
            .valueUnit = image.valueUnit};
}

Loaded OpenedFile::read(const std::optional<VoxelRegion>& region) const {
    Loaded loaded = namingTheFile("open", path_, [&] {
        if (digests_) {
            digests_->setPaused(region.has_value());
        }
        if (!region) {
            return reader_->readAll();
        }
        checkRegion(*region, header_.geometry.size);
        return readRegion(*reader_, *region);
    });
    if (region || !isUtf8(loaded.image.valueUnit)) {
        loaded.image.valueUnit = header_.valueUnit;
    }
    if (const auto& named = loaded.image.segmentation;
        named && !std::ranges::all_of(named->segments, isUtf8, &Segment::name)) {
        loaded.notices.emplace_back(
            "Some segment names are not in UTF-8, so their accented letters "
            "show as \ufffd; select those by their label values.");
    }
    if (digests_ && !region) {
        loaded.provenance.sha256 = digests_->sha256Of(loaded.provenance.files, device_);
    }
    return loaded;
}

OpenedFile open(const std::filesystem::path& path, const ReadOptions& options, const Device& device,
                const std::optional<Geometry>& reference) {
    OpenedFile file;
    file.path_ = path;
    file.device_ = device;
    // Or each time point in turn would hash the whole file.
    if (options.wantsSha256 && !options.keptOverTime) {
        file.digests_ = std::make_shared<Digests>();
    }
    file.reader_ = std::make_shared<Reader>(namingTheFile("open", path, [&] {
        return openFileOrFolder({path, options, device, reference, file.digests_});
    }));
    file.header_ = headerOf(file.reader_->header);
    file.header_.levels = file.reader_->levels;
    if (!file.reader_->knowsType) {
        file.header_.type.reset();
    }
    if (!file.reader_->knowsChannels) {
        file.header_.channels.reset();
    }
    if (!isUtf8(file.header_.valueUnit)) {
        file.header_.valueUnit.clear();
    }
    return file;
}

Loaded readImage(const std::filesystem::path& path, const ReadOptions& options,
                 const Device& device, const std::optional<Geometry>& reference) {
    return open(path, options, device, reference).read();
}

Reader alreadyRead(const Loaded& loaded) {
    return {loaded.image, [loaded](Slab) { return loaded; }};
}

Reader followedBy(Reader reader, const std::function<void(Loaded&)>& step) {
    reader.read = [read = std::move(reader.read), step](Slab slab) {
        Loaded loaded = read(slab);
        step(loaded);
        return loaded;
    };
    if (reader.openChunks) {
        reader.openChunks = [open = std::move(reader.openChunks), step] {
            Loaded loaded = open();
            step(loaded);
            return loaded;
        };
    }
    return reader;
}

} // namespace voxcaliper::io
