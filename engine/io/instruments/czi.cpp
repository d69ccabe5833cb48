#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/scenes.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <set>

// Zeiss CZI: a directory of subblocks, each one tile of one plane, and XML for the rest.
namespace voxcaliper::io {

namespace czi {
namespace {

constexpr Index segmentHeaderBytes = 32;
enum Compression { Raw = 0, Jpeg = 1, Lzw = 2, JpegXr = 4, Zstd = 5, ZstdWithHeader = 6 };

struct Tile {
    Index position = 0;
    int compression = Raw;
    Index entryBytes = 0;
    Voxel start{};
    std::array<Index, 2> size{};
    Index channel = 0;
    Index time = 0;
    /// Where tiles overlap, the later one shows.
    Index order = 0;
};

/// What tells the images of a file apart: their pixel type, and their place along other axes.
using Key = std::pair<std::map<char, Index>, int>;

struct Layout {
    StoredType type;
    int samples = 1;
};

Layout layoutOf(int pixelType) {
    using enum StoredType::Class;
    const std::map<int, Layout> known{
        {0, {{Unsigned, 1}}},    {1, {{Unsigned, 2}}}, {2, {{Real, 4}}},    {3, {{Unsigned, 1}, 3}},
        {4, {{Unsigned, 2}, 3}}, {8, {{Real, 4}, 3}},  {12, {{Signed, 4}}}, {13, {{Real, 8}}}};
    if (!known.contains(pixelType)) {
        throw unsupported(fmt::format("CZI's pixel type {}", pixelType));
    }
    return known.at(pixelType);
}

std::string segmentAt(const BinaryFile& file, Index position, std::string_view id) {
    const std::string header = file.bytesAt(position, segmentHeaderBytes);
    if (!header.starts_with(id)) {
        throw damagedHeader();
    }
    const auto used = valueIn<Index>(header, 24);
    return file.metadataAt(position + segmentHeaderBytes,
                           used != 0 ? used : valueIn<Index>(header, 16));
}

/// Returns false for a tile of a coarser level.
bool placeTile(std::string_view dimension, Tile& tile, Key& key) {
    const char axis = dimension[0];
    const Index start = valueIn<std::int32_t>(dimension, 4);
    const Index size = valueIn<std::int32_t>(dimension, 8);
    const Index stored = valueIn<std::int32_t>(dimension, 16);
    if (axis == 'X' || axis == 'Y') {
        if (stored > size) {
            throw unsupported("a super-resolution image of PALM");
        }
        tile.start[axis - 'X'] = start;
        tile.size[axis - 'X'] = size;
        return stored == size;
    }
    if (size > 1) {
        throw unsupported("a line scan, or another subblock of several planes");
    }
    (axis == 'Z'   ? tile.start[2]
     : axis == 'C' ? tile.channel
     : axis == 'T' ? tile.time
     : axis == 'M' ? tile.order
                   : key.first[axis]) = start;
    return true;
}

std::map<Key, std::vector<Tile>> tilesIn(const std::string& directory) {
    constexpr Index dimensionBytes = 20;
    std::map<Key, std::vector<Tile>> all;
    ByteCursor cursor{directory};
    for (auto left = valueIn<std::int32_t>(cursor.take(128), 0); left > 0; --left) {
        const std::string_view entry = cursor.take(32);
        const Index dimensions = valueIn<std::int32_t>(entry, 28);
        if (!entry.starts_with("DV") || dimensions < 2) {
            throw damagedHeader();
        }
        if (valueIn<std::int32_t>(entry, 14) != 0) {
            throw unsupported("a part of an image that is spread over several CZI files");
        }
        Key key{{}, valueIn<std::int32_t>(entry, 2)};
        Tile tile{valueIn<Index>(entry, 6), valueIn<std::int32_t>(entry, 18),
                  32 + dimensions * dimensionBytes};
        bool isFinest = true;
        for (Index i = 0; i < dimensions; ++i) {
            isFinest &= placeTile(cursor.take(dimensionBytes), tile, key);
        }
        if (isFinest) {
            checkSize({tile.size[0], tile.size[1], 1});
            all[key].push_back(tile);
        }
    }
    return all;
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

Buffer pixelsOf(const BinaryFile& file, const Tile& tile, const Layout& layout) {
    const std::string header = file.bytesAt(tile.position, segmentHeaderBytes + 16);
    const Index metadataBytes = valueIn<std::uint32_t>(header, segmentHeaderBytes);
    const Index bytes = tile.size[0] * tile.size[1] * layout.samples * layout.type.bytes;
    const auto stored = valueIn<Index>(header, segmentHeaderBytes + 8);
    if (!header.starts_with("ZISRAWSUBBLOCK") || (tile.compression == Raw && stored < bytes)) {
        throw damagedData();
    }
    const std::string data =
        file.bytesAt(tile.position + segmentHeaderBytes +
                         std::max<Index>(256, 16 + tile.entryBytes) + metadataBytes,
                     stored);
    if (tile.compression == Raw) {
        return Device().upload(data.data(), bytes);
    }
    Buffer pixels = Device().allocateBytes(bytes);
    unpack(data, tile.compression, layout.type.bytes,
           {pixels.data<char>(), static_cast<std::size_t>(bytes)});
    return pixels;
}

/// Tiles count from 0 along every axis, and are sorted by time, slice and order.
struct Mosaic {
    std::shared_ptr<const BinaryFile> file;
    std::shared_ptr<const std::vector<Tile>> tiles;
    Layout layout;
    Size3 size;

    void paint(const Tile& tile, const Buffer& pixels, const Scene::Target& target) const {
        const int bytes = layout.type.bytes;
        const Index stride = Index{layout.samples} * bytes;
        for (Index row = 0; row < tile.size[1] * layout.samples; ++row) {
            const Index y = row / layout.samples;
            const Index sample = row % layout.samples;
            const Voxel first{tile.start[0], tile.start[1] + y, tile.start[2] - target.slab.first};
            // Blue is stored first.
            gatherRow(pixels.data<char>() + y * tile.size[0] * stride + sample * bytes, stride,
                      tile.size[0], bytes,
                      target.channels[(tile.channel + 1) * layout.samples - 1 - sample] +
                          linearIndex(size, first) * bytes);
        }
    }

    void operator()(const Scene::Target& target) const {
        constexpr Index tilesAtOnce = 32;
        const auto from = [&](Index slice) {
            return std::ranges::lower_bound(
                *tiles, std::pair<Index, Index>(target.time, slice), {},
                [](const Tile& tile) { return std::pair(tile.time, tile.start[2]); });
        };
        const std::span wanted(from(target.slab.first),
                               from(target.slab.first + target.slab.count));
        for (Index done = 0; done == 0 || done < std::ssize(wanted); done += tilesAtOnce) {
            target.device.checkpoint(static_cast<double>(done) /
                                     static_cast<double>(wanted.size() + 1));
            std::vector<Buffer> pixels(std::min(tilesAtOnce, std::ssize(wanted) - done));
            parallelFor(Device(), std::ssize(pixels), size[0] * size[1],
                        [&](Index begin, Index end) {
                            for (Index i = begin; i < end; ++i) {
                                pixels[i] = pixelsOf(*file, wanted[done + i], layout);
                            }
                        });
            // Not before the first tiles have proved sound, since this takes the memory.
            for (char* channel : done == 0 ? target.channels : std::vector<char*>()) {
                std::fill_n(channel, size[0] * size[1] * target.slab.count * layout.type.bytes, 0);
            }
            for (Index i = 0; i < std::ssize(pixels); ++i) {
                paint(wanted[done + i], pixels[i], target);
            }
        }
    }
};

void checkCompression(int compression) {
    if (compression != Raw && compression != Zstd && compression != ZstdWithHeader) {
        const std::map<int, std::string> names{{Jpeg, "JPEG"}, {Lzw, "LZW"}, {JpegXr, "JPEG XR"}};
        throw unsupported("tiles that are compressed by " + (names.contains(compression)
                                                                 ? names.at(compression)
                                                                 : "a camera's own method"));
    }
}

/// Numbers the values that occur from 0, and returns them.
std::vector<Index> renumber(std::vector<Tile>& tiles, Index Tile::* member) {
    std::set<Index> distinct;
    for (const Tile& tile : tiles) {
        distinct.insert(tile.*member);
    }
    std::vector<Index> values(distinct.begin(), distinct.end());
    for (Tile& tile : tiles) {
        tile.*member = std::ranges::lower_bound(values, tile.*member) - values.begin();
    }
    return values;
}

/// Moves the tiles to the origin, and returns the size of the box around them.
Size3 boxAround(std::vector<Tile>& tiles) {
    Size3 size{};
    for (int axis = 0; axis < 3; ++axis) {
        const Index low = std::ranges::min(tiles, {}, [&](const Tile& own) {
                              return own.start[axis];
                          }).start[axis];
        for (Tile& tile : tiles) {
            tile.start[axis] -= low;
            size[axis] = std::max(size[axis], tile.start[axis] + (axis < 2 ? tile.size[axis] : 1));
        }
    }
    return size;
}

pugi::xml_node childAt(pugi::xml_node parent, const char* name, Index place) {
    pugi::xml_node child = parent.child(name);
    for (; place > 0 && !child.empty(); --place) {
        child = child.next_sibling(name);
    }
    return child;
}

void describe(Scene& scene, const Key& key, const std::vector<Index>& channels,
              pugi::xml_node xml) {
    const pugi::xml_node dimensions = xml.first_element_by_path("Information/Image/Dimensions");
    for (const Index channel : channels) {
        const pugi::xml_node own = childAt(dimensions.child("Channels"), "Channel", channel);
        const pugi::xml_node shown =
            childAt(xml.first_element_by_path("DisplaySetting/Channels"), "Channel", channel);
        scene.addChannel(
            own.attribute("Name").as_string(shown.attribute("Name").value()),
            colourOfHex(shown.child("Color").text().as_string(own.child_value("Color"))));
    }
    const auto spacingAlong = [&](const char* axis) {
        return 1e6 * xml.first_element_by_path("Scaling/Items")
                         .find_child_by_attribute("Distance", "Id", axis)
                         .child("Value")
                         .text()
                         .as_double();
    };
    scene.calibrate({spacingAlong("X"), spacingAlong("Y"), spacingAlong("Z")});
    for (const auto& [axis, place] : key.first) {
        const std::string name =
            dimensions.first_element_by_path("S/Scenes")
                .find_child_by_attribute("Scene", "Index", std::to_string(place).c_str())
                .attribute("Name")
                .value();
        if (axis == 'S' || place != 0) {
            scene.name += axis != 'S'    ? fmt::format("{} {} ", axis, place)
                          : name.empty() ? fmt::format("Scene {} ", place)
                                         : name + ' ';
        }
    }
    scene.name = trimmed(scene.name);
}

/// A damaged position or size must not cost gigabytes.
void checkPlausible(const std::vector<Tile>& tiles, const Scene& scene, const BinaryFile& file) {
    const Size3& size = scene.image.geometry.size;
    const Index bytes = bytesFor(size, scene.channels, 1, scene.type);
    double covered = 0;
    for (const Tile& tile : tiles) {
        file.require(tile.position, segmentHeaderBytes);
        checkCompression(tile.compression);
        covered += static_cast<double>(tile.size[0] * tile.size[1]);
    }
    if (bytes > 64 << 20 && static_cast<double>(voxelCount(size)) > 100 * covered) {
        throw unsupported("a mosaic whose tiles cover less than a hundredth of it");
    }
}

} // namespace
} // namespace czi

std::vector<Scene> scenesOfCzi(const std::filesystem::path& path) {
    using namespace czi;
    const auto file = std::make_shared<const BinaryFile>(path);
    const std::string header = segmentAt(*file, 0, "ZISRAWFILE");
    pugi::xml_document xml;
    if (const auto position = valueIn<Index>(header, 60); position != 0) {
        const std::string metadata = segmentAt(*file, position, "ZISRAWMETADATA");
        ByteCursor cursor{metadata};
        const std::string_view text = cursor.take(valueIn<std::int32_t>(cursor.take(256), 0));
        if (!text.empty() && !xml.load_buffer(text.data(), text.size())) {
            throw damagedHeader();
        }
    }
    std::vector<Scene> scenes;
    for (auto& [key, tiles] :
         tilesIn(segmentAt(*file, valueIn<Index>(header, 52), "ZISRAWDIRECTORY"))) {
        const Layout layout = layoutOf(key.second);
        const std::vector<Index> channels = renumber(tiles, &Tile::channel);
        Scene& scene = addScene(scenes);
        scene.type = layout.type;
        scene.channels = std::ssize(channels) * layout.samples;
        scene.setTimepoints(std::ssize(renumber(tiles, &Tile::time)));
        scene.image.geometry.size = boxAround(tiles);
        scene.image.content =
            layout.samples == 3 && channels.size() == 1 ? Content::Colour : Content::Intensity;
        checkPlausible(tiles, scene, *file);
        describe(scene, key, channels, xml.first_element_by_path("ImageDocument/Metadata"));
        std::ranges::stable_sort(tiles, {}, [](const Tile& tile) {
            return std::tuple(tile.time, tile.start[2], tile.order);
        });
        scene.fill = Mosaic{file, std::make_shared<const std::vector<Tile>>(std::move(tiles)),
                            layout, scene.image.geometry.size};
    }
    return scenes;
}

} // namespace voxcaliper::io
