#include "engine/io/instruments/czi_mosaic.h"

#include "kernels/runtime/parallel.h"

namespace voxcaliper::io::czi {

namespace {

VoxelBox boxOf(const Tile& tile) {
    const auto [x, y, z] = tile.start;
    return {tile.start, {x + tile.size[0], y + tile.size[1], z + 1}};
}

void unpack(std::string_view packed, int compression, int bytesEach, std::span<char> target) {
    bool isSplit = false;
    if (compression == ZstdWithHeader) {
        ByteCursor cursor{packed};
        const std::string_view header = cursor.take(valueIn<std::uint8_t>(packed, 0));
        isSplit = header.size() >= 3 && header[1] == 1 && (header[2] & 1) != 0 && bytesEach == 2;
        packed = cursor.rest;
    }
    if (unpackZstd(packed, target) != std::ssize(target)) {
        throw damagedData();
    }
    if (isSplit) { // All low bytes come before all high ones.
        const std::string halves(target.data(), target.size());
        for (std::size_t i = 0; i < target.size(); ++i) {
            target[i] = halves[i % 2 * (target.size() / 2) + i / 2];
        }
    }
}

/// The whole rows of a tile that a part of it touches.
struct Rows {
    Buffer pixels;
    VoxelBox box;
};

Rows rowsOf(const BinaryFile& file, const Tile& tile, const Layout& layout, const VoxelBox& part) {
    const std::string header = file.bytesAt(tile.position, segmentHeaderBytes + 16);
    const Index metadataBytes = valueIn<std::uint32_t>(header, segmentHeaderBytes);
    const Index rowBytes = tile.size[0] * layout.samples * layout.type.bytes;
    const Index bytes = tile.size[1] * rowBytes;
    const auto stored = valueIn<Index>(header, segmentHeaderBytes + 8);
    if (!header.starts_with("ZISRAWSUBBLOCK") || (tile.compression == Raw && stored < bytes)) {
        throw damagedData();
    }
    const Index start = tile.position + segmentHeaderBytes +
                        std::max<Index>(256, 16 + tile.entryBytes) + metadataBytes;
    file.require(start, stored);
    Rows rows{.box = boxOf(tile)};
    if (tile.compression == Raw) {
        rows.box.low[1] = part.low[1];
        rows.box.end[1] = part.end[1];
        const std::string data = file.bytesAt(start + (part.low[1] - tile.start[1]) * rowBytes,
                                              part.size()[1] * rowBytes);
        rows.pixels = Device().upload(data.data(), std::ssize(data));
        return rows;
    }
    rows.pixels = Device().allocateBytes(bytes);
    unpack(file.bytesAt(start, stored), tile.compression, layout.type.bytes,
           {rows.pixels.data<char>(), static_cast<std::size_t>(bytes)});
    return rows;
}

/// `colours` are a channel's one or three targets. Blue is stored first.
void paint(const Rows& rows, int bytes, const VoxelBox& box, std::span<char* const> colours) {
    const Index stride = std::ssize(colours) * bytes;
    const VoxelBox both = rows.box.within(box);
    for (Index row = 0; row < both.rows(); ++row) {
        const Voxel first = both.rowStart(row);
        for (Index offset = stride; char* colour : colours) {
            offset -= bytes;
            gatherRow(rows.pixels.data<char>() + rows.box.indexOf(first) * stride + offset, stride,
                      both.size()[0], bytes, colour + box.indexOf(first) * bytes);
        }
    }
}

} // namespace

Mosaic::Mosaic(std::shared_ptr<const BinaryFile> file, std::vector<Tile> tiles,
               const Layout& layout, const Size3& size)
    : file_(std::move(file)), layout_(layout), size_(size) {
    std::ranges::stable_sort(tiles, {}, [](const Tile& tile) {
        return std::tuple(tile.time, tile.start[2], tile.order);
    });
    tiles_ = std::make_shared<const std::vector<Tile>>(std::move(tiles));
}

std::vector<Tile> Mosaic::tilesFor(int time, const VoxelBox& box,
                                   const std::vector<char*>& channels) const {
    const auto from = [&](Index slice) {
        return std::ranges::lower_bound(
            *tiles_, std::pair<Index, Index>(time, slice), {},
            [](const Tile& tile) { return std::pair(tile.time, tile.start[2]); });
    };
    std::vector<Tile> wanted;
    std::copy_if(from(box.low[2]), from(box.end[2]), std::back_inserter(wanted),
                 [&](const Tile& tile) {
                     const Index first = tile.channel * layout_.samples;
                     return first < std::ssize(channels) && channels[first] != nullptr &&
                            std::ranges::min(boxOf(tile).within(box).size()) > 0;
                 });
    return wanted;
}

void Mosaic::read(const Device& device, int time, const VoxelBox& box,
                  const std::vector<char*>& channels) const {
    const Index atOnce = Index{2} * threadCount();
    const std::vector<Tile> wanted = tilesFor(time, box, channels);
    for (Index done = 0; done == 0 || done < std::ssize(wanted); done += atOnce) {
        device.checkpoint(static_cast<double>(done) / static_cast<double>(wanted.size() + 1));
        std::vector<Rows> rows(std::min(atOnce, std::ssize(wanted) - done));
        parallelFor(Device(), std::ssize(rows), size_[0] * size_[1], [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                const Tile& tile = wanted[done + i];
                rows[i] = rowsOf(*file_, tile, layout_, boxOf(tile).within(box));
            }
        });
        // Not before the first tiles have proved sound, since this takes the memory.
        for (char* channel : done == 0 ? channels : std::vector<char*>()) {
            std::fill_n(channel,
                        channel != nullptr ? voxelCount(box.size()) * layout_.type.bytes : 0, 0);
        }
        for (Index i = 0; i < std::ssize(rows); ++i) {
            paint(rows[i], layout_.type.bytes, box,
                  std::span(channels).subspan(wanted[done + i].channel * layout_.samples,
                                              layout_.samples));
        }
    }
}

void Mosaic::operator()(const Scene::Target& target) const {
    const auto [first, count] = target.slab;
    read(target.device, target.time, {{0, 0, first}, {size_[0], size_[1], first + count}},
         target.channels);
}

StoredLevel Mosaic::at(int time) const {
    const int samples = layout_.samples;
    const Index count = std::ranges::max(*tiles_, {}, &Tile::channel).channel + 1;
    std::vector<std::function<Buffer(Index, const VoxelBox&)>> channels;
    channels.reserve(count);
    for (Index channel = 0; channel < count; ++channel) {
        channels.push_back(sharedByChannels([self = *this, time, channel,
                                             samples](const VoxelBox& box) {
            std::vector<Buffer> colours(samples);
            std::vector<char*> targets(channel * samples);
            for (Buffer& colour : colours) {
                colour = Device().allocateBytes(voxelCount(box.size()) * self.layout_.type.bytes);
                targets.push_back(colour.data<char>());
            }
            self.read({}, time, box, targets);
            return colours;
        }));
    }
    return {size_, [channels, samples](Index channel, const VoxelBox& box) {
                return channels.at(channel / samples)(channel % samples, box);
            }};
}

} // namespace voxcaliper::io::czi
