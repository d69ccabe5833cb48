#include "engine/io/instruments/czi_mosaic.h"
#include "engine/io/instruments/czi_times.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <cmath>
#include <ranges>
#include <set>

// Zeiss CZI: a directory of subblocks, each one tile of one plane, and XML for the rest.
namespace voxcaliper::io {

namespace czi {
namespace {

/// What tells the images of a file apart: their pixel type, and their place along other axes.
using Key = std::pair<std::map<char, Index>, int>;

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

/// Each level is a half or a third of the one before, and its tiles' sizes are rounded.
Index factorNear(double ratio) {
    const auto nearestPowerOf = [&](double base) {
        return std::pow(base, std::max(std::round(std::log(ratio) / std::log(base)), 1.0));
    };
    return std::llround(std::ranges::min({nearestPowerOf(2), nearestPowerOf(3)}, {},
                                         [&](double power) { return std::abs(power - ratio); }));
}

void placeTile(std::string_view dimension, Tile& tile, Key& key) {
    const char axis = dimension[0];
    const Index start = valueIn<std::int32_t>(dimension, 4);
    const Index size = valueIn<std::int32_t>(dimension, 8);
    const Index stored = valueIn<std::int32_t>(dimension, 16);
    if (axis == 'X' || axis == 'Y') {
        if (size < 1) {
            throw damagedHeader();
        }
        if (stored > size) {
            throw unsupported("a super-resolution image of PALM");
        }
        tile.start[axis - 'X'] = start;
        tile.size[axis - 'X'] = stored;
        // The longer side tells it best.
        if (stored != size && (tile.factor == 1 || stored > tile.size[0])) {
            tile.factor = factorNear(static_cast<double>(size) /
                                     static_cast<double>(std::max<Index>(stored, 1)));
        }
        return;
    }
    if (size > 1) {
        throw unsupported("a line scan, or another subblock of several planes");
    }
    (axis == 'Z'   ? tile.start[2]
     : axis == 'C' ? tile.channel
     : axis == 'T' ? tile.time
     : axis == 'M' ? tile.order
                   : key.first[axis]) = start;
}

/// By their factor.
using Levels = std::map<Index, std::vector<Tile>>;

std::map<Key, Levels> tilesIn(const std::string& directory) {
    constexpr Index dimensionBytes = 20;
    std::map<Key, Levels> all;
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
        for (Index i = 0; i < dimensions; ++i) {
            placeTile(cursor.take(dimensionBytes), tile, key);
        }
        if (tile.factor == 1 || std::ranges::min(tile.size) > 0) {
            checkSize({tile.size[0], tile.size[1], 1});
            all[key][tile.factor].push_back(tile);
        }
    }
    std::erase_if(all, [](const auto& image) { return !image.second.contains(1); });
    return all;
}

bool canUnpack(int compression) {
    return compression == Raw || compression == Zstd || compression == ZstdWithHeader;
}

void checkCompression(int compression) {
    if (!canUnpack(compression)) {
        const std::map<int, std::string> names{{Jpeg, "JPEG"}, {Lzw, "LZW"}, {JpegXr, "JPEG XR"}};
        throw unsupported("tiles that are compressed by " + (names.contains(compression)
                                                                 ? names.at(compression)
                                                                 : "a camera's own method"));
    }
}

double areaOf(const std::vector<Tile>& tiles) {
    double area = 0;
    for (const Tile& tile : tiles) {
        area += static_cast<double>(tile.size[0] * tile.size[1]);
    }
    return area;
}

/// Views would show holes in a level that the software did not finish.
void dropIncomplete(Levels& levels) {
    const auto planesOf = [](const std::vector<Tile>& tiles) {
        std::set<std::array<Index, 3>> planes;
        for (const Tile& tile : tiles) {
            planes.insert({tile.time, tile.start[2], tile.channel});
        }
        return planes;
    };
    const auto planes = planesOf(levels.at(1));
    const double area = areaOf(levels.at(1));
    std::erase_if(levels, [&](const auto& level) {
        const auto& [factor, tiles] = level;
        return factor > 1 &&
               (2 * areaOf(tiles) * std::pow(factor, 2) < area || planesOf(tiles) != planes ||
                !std::ranges::all_of(tiles, canUnpack, &Tile::compression));
    });
}

/// Numbers the values that occur from 0, and returns them.
std::vector<Index> renumber(Levels& levels, Index Tile::* member) {
    std::set<Index> distinct;
    for (const Tile& tile : levels.at(1)) {
        distinct.insert(tile.*member);
    }
    std::vector<Index> values(distinct.begin(), distinct.end());
    for (Tile& tile : levels | std::views::values | std::views::join) {
        tile.*member = std::ranges::lower_bound(values, tile.*member) - values.begin();
    }
    return values;
}

/// Places each level's tiles in its own pixels from the origin, and returns the image's size.
Size3 boxAround(Levels& levels) {
    Size3 size{};
    for (int axis = 0; axis < 3; ++axis) {
        const Index low = std::ranges::min(levels.at(1), {}, [&](const Tile& own) {
                              return own.start[axis];
                          }).start[axis];
        for (Tile& tile : levels | std::views::values | std::views::join) {
            tile.start[axis] = (tile.start[axis] - low) / (axis < 2 ? tile.factor : 1);
        }
        for (const Tile& tile : levels.at(1)) {
            size[axis] = std::max(size[axis], tile.start[axis] + (axis < 2 ? tile.size[axis] : 1));
        }
    }
    return size;
}

void offerPixels(Scene& scene, const std::shared_ptr<const BinaryFile>& file, const Levels& levels,
                 const Layout& layout) {
    const auto [width, height, depth] = scene.image.geometry.size;
    std::vector<Mosaic> mosaics;
    for (const auto& [factor, tiles] : levels) {
        mosaics.emplace_back(
            file, tiles, layout,
            Size3{divideRoundingUp(width, factor), divideRoundingUp(height, factor), depth});
    }
    scene.fill = mosaics.front();
    const std::array<Index, 2> tile = levels.at(1).front().size;
    // A stack of whole planes is read quickest slice by slice.
    if (depth > 1 && 4 * tile[0] * tile[1] > width * height) {
        return;
    }
    scene.grain = {tile[0], tile[1], 1};
    scene.levelsAt = [mosaics](int time) {
        std::vector<StoredLevel> all(mosaics.size());
        std::ranges::transform(mosaics, all.begin(),
                               [&](const Mosaic& own) { return own.at(time); });
        return all;
    };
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
    checkChunkedSize(size);
    for (const Tile& tile : tiles) {
        file.require(tile.position, segmentHeaderBytes);
        checkCompression(tile.compression);
    }
    if (scene.isMostlyGaps(areaOf(tiles))) {
        throw unsupported("a mosaic whose tiles cover less than a hundredth of it");
    }
}

} // namespace

std::string segmentAt(const BinaryFile& file, Index position, std::string_view id) {
    const std::string header = file.bytesAt(position, segmentHeaderBytes);
    if (!header.starts_with(id)) {
        throw damagedHeader();
    }
    const auto used = valueIn<Index>(header, 24);
    return file.metadataAt(position + segmentHeaderBytes,
                           used != 0 ? used : valueIn<Index>(header, 16));
}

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
    const pugi::xml_node metadata = xml.first_element_by_path("ImageDocument/Metadata");
    const Clock clock(*file, valueIn<Index>(header, 72), metadata);
    std::vector<Scene> scenes;
    for (auto& [key, levels] :
         tilesIn(segmentAt(*file, valueIn<Index>(header, 52), "ZISRAWDIRECTORY"))) {
        const Layout layout = layoutOf(key.second);
        dropIncomplete(levels);
        const std::vector<Index> channels = renumber(levels, &Tile::channel);
        Scene& scene = addScene(scenes);
        scene.type = layout.type;
        scene.channels = std::ssize(channels) * layout.samples;
        const std::vector<Index> times = renumber(levels, &Tile::time);
        scene.setTimepoints(std::ssize(times));
        scene.image.timeStamps = clock.stampsOf(times);
        scene.image.geometry.size = boxAround(levels);
        scene.image.content =
            layout.samples == 3 && channels.size() == 1 ? Content::Colour : Content::Intensity;
        checkPlausible(levels.at(1), scene, *file);
        describe(scene, key, channels, metadata);
        offerPixels(scene, file, levels, layout);
    }
    return scenes;
}

} // namespace voxcaliper::io
