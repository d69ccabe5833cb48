#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/scenes.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <cmath>
#include <iterator>
#include <sstream>

// Leica LIF: a tree of images in XML, and then a block of plain values for each, with a stride for
// every axis.
namespace voxcaliper::io {

namespace lif {
namespace {

struct Block {
    Index offset = 0;
    Index bytes = 0;
};

/// By their ids in UTF-16.
std::map<std::string, Block> blocksOf(const BinaryFile& file, Index position, bool areSizesWide) {
    std::map<std::string, Block> blocks;
    while (position < file.size()) {
        const std::string header = file.bytesAt(position, areSizesWide ? 22 : 18);
        if (valueIn<std::int32_t>(header, 0) != 0x70) {
            break; // A block that is missing shows when its image is listed.
        }
        const Index nameBytes = Index{2} * valueIn<std::uint16_t>(header, std::ssize(header) - 4);
        const Block block{position + std::ssize(header) + nameBytes,
                          areSizesWide ? valueIn<Index>(header, 9)
                                       : valueIn<std::uint32_t>(header, 9)};
        file.require(block.offset, block.bytes);
        blocks[file.bytesAt(block.offset - nameBytes, nameBytes)] = block;
        position = block.offset + block.bytes;
    }
    return blocks;
}

struct Axis {
    Index count = 1;
    Index stride = 0;
    /// In micrometres, or in seconds.
    double spacing = 0;
};

enum AxisId { X = 1, Y, Z, Time, Wavelength };
constexpr int tileAxis = 10;

const char* nameOfAxis(int id) {
    return id == tileAxis ? "tile" : id == Wavelength ? "wavelength" : "step";
}

struct Values {
    /// One field of view.
    struct Tile {
        Index offset;
        Voxel start{};
    };

    std::shared_ptr<const BinaryFile> file;
    /// Of each channel's first value in a tile.
    std::vector<Index> starts;
    std::array<Axis, 4> axes;
    int bytes;
    /// Where they overlap, the later one shows.
    std::vector<Tile> tiles;

    void read(const Device& device, int time, Index channel, const VoxelBox& box,
              char* target) const {
        const Axis x = axes[0];
        const Axis y = axes[1];
        const Axis z = axes[2];
        std::fill_n(target, tiles.size() > 1 ? voxelCount(box.size()) * bytes : 0, 0);
        for (const Tile& tile : tiles) {
            const VoxelBox around = box.from(tile.start);
            const VoxelBox part = around.within({{}, {x.count, y.count, z.count}});
            const Index width = part.size()[0];
            const Index origin = tile.offset + starts[channel] + time * axes[3].stride;
            const Index rows = std::ranges::min(part.size()) > 0 ? part.rows() : 0;
            parallelFor(device, rows, std::max<Index>(width, 1), [&](Index begin, Index end) {
                for (Index row = begin; row < end; ++row) {
                    const Voxel first = part.rowStart(row);
                    const std::string stored = file->bytesAt(
                        origin + first[0] * x.stride + first[1] * y.stride + first[2] * z.stride,
                        (width - 1) * x.stride + bytes);
                    gatherRow(stored.data(), x.stride, width, bytes,
                              target + around.indexOf(first) * bytes);
                }
            });
        }
    }
};

void offerValues(Scene& scene, const Values& values) {
    const Size3 size = scene.image.geometry.size;
    scene.fill = [values, size](const Scene::Target& target) {
        const auto count = static_cast<double>(target.channels.size());
        const VoxelBox box{{0, 0, target.slab.first},
                           {size[0], size[1], target.slab.first + target.slab.count}};
        for (Index channel = 0; char* own : target.channels) {
            const auto done = static_cast<double>(channel);
            values.read(target.device.share(done / count, (done + 1) / count), target.time,
                        channel++, box, own);
        }
    };
    scene.grain = {std::min<Index>(size[0], 2048), 1, 1};
    scene.levelsAt = [values, size](int time) {
        const auto read = [values, time](Index channel, const VoxelBox& box) {
            Buffer part = Device().allocateBytes(voxelCount(box.size()) * values.bytes);
            values.read({}, time, channel, box, part.data<char>());
            return part;
        };
        return std::vector<StoredLevel>{{size, read}};
    };
}

/// In pixels from the first corner, by the stage's positions; empty where those are not all known.
/// The stage's axes are swapped first and then flipped, as in Bio-Formats.
std::vector<Voxel> placesOfTiles(pugi::xml_node image, const Geometry& grid, Index count) {
    const pugi::xml_node scan = image.find_child_by_attribute("Attachment", "Name", "TileScanInfo");
    const int swap = scan.attribute("SwapXY").as_bool() ? 1 : 0;
    std::vector<Vec3> positions;
    Vec3 low{infinity, infinity, 0};
    for (const pugi::xml_node tile : scan.children("Tile")) {
        Vec3& position = positions.emplace_back();
        for (int axis = 0; axis < 2; ++axis) {
            const double sign = scan.attribute(axis == 0 ? "FlipX" : "FlipY").as_bool() ? -1 : 1;
            position[axis] = sign * 1e6 *
                             tile.attribute(axis == swap ? "PosX" : "PosY").as_double(NAN) /
                             grid.spacing[axis];
            low[axis] = std::min(low[axis], position[axis]);
        }
    }
    std::vector<Voxel> places;
    for (const Vec3& position : positions) {
        if (const Vec3 own = position - low; length(own) < maxChunkedAxisLength / 2.0) {
            places.push_back({std::llround(own[0]), std::llround(own[1]), 0});
        }
    }
    const bool areKnown =
        grid.spacingIsKnown[0] && std::ssize(positions) == count && std::ssize(places) == count;
    return areKnown ? places : std::vector<Voxel>();
}

/// `values` has the first tile, and the others follow along `axis`. Nothing for places that lie far
/// apart.
std::optional<Scene> joinedTiles(Scene scene, Values values, const Axis& axis,
                                 const std::vector<Voxel>& places) {
    const Size3 each = scene.image.geometry.size;
    const Index first = values.tiles.front().offset;
    Size3& size = scene.image.geometry.size;
    values.tiles.clear();
    for (const Voxel& place : places) {
        values.tiles.push_back({first + std::ssize(values.tiles) * axis.stride, place});
        size = {std::max(size[0], place[0] + each[0]), std::max(size[1], place[1] + each[1]),
                each[2]};
    }
    if (size == each || scene.isMostlyGaps(static_cast<double>(voxelCount(each) * axis.count))) {
        return std::nullopt;
    }
    scene.notices.emplace_back(
        "The tiles are placed where the stage was, with no alignment by their content.");
    offerValues(scene, values);
    return scene;
}

std::map<int, Axis> axesOf(pugi::xml_node description, const Block& block) {
    std::map<int, Axis> axes;
    for (const pugi::xml_node own :
         description.child("Dimensions").children("DimensionDescription")) {
        Axis axis{own.attribute("NumberOfElements").as_llong(),
                  own.attribute("BytesInc").as_llong()};
        if (axis.count < 1 || axis.stride < 0 ||
            (axis.count > 1 &&
             (axis.stride == 0 || axis.stride > block.bytes / (axis.count - 1)))) {
            throw damagedData();
        }
        // The length runs from the first voxel's centre to the last one's.
        const int id = own.attribute("DimID").as_int();
        if (own.attribute("Unit").value() == std::string_view(id == Time ? "s" : "m") &&
            axis.count > 1) {
            axis.spacing = (id == Time ? 1 : 1e6) * std::abs(own.attribute("Length").as_double()) /
                           static_cast<double>(axis.count - 1);
        }
        axes[id] = axis.count > 1 ? axis : Axis();
    }
    return axes;
}

/// The list has each plane's time, in hexadecimal tenths of a microsecond. It shows pauses, which
/// the axis does not; but it counts only where it agrees with the axis on the whole.
TimeStamps timeStampsOf(pugi::xml_node image, const Axis& time) {
    std::istringstream text(image.child_value("TimeStampList"));
    text >> std::hex;
    const std::vector<std::uint64_t> ticks(std::istream_iterator<std::uint64_t>(text), {});
    const std::size_t planes = ticks.size() % time.count == 0 ? ticks.size() / time.count : 0;
    std::vector<double> seconds;
    for (std::size_t i = 0; planes > 0 && i < ticks.size(); i += planes) {
        seconds.push_back(static_cast<double>(ticks[i] - ticks.front()) / 1e7);
    }
    const TimeStamps listed(seconds);
    return listed.areKnown() && std::abs(listed.meanInterval() / time.spacing - 1) < 0.05
               ? listed
               : TimeStamps::every(time.spacing, static_cast<int>(time.count));
}

/// Returns where each channel starts in the block.
std::vector<Index> addChannels(Scene& scene, pugi::xml_node description, const Block& block) {
    const std::map<std::string, Rgb> colours{
        {"red", {1, 0, 0}},     {"green", {0, 1, 0}},  {"blue", {0, 0, 1}}, {"cyan", {0, 1, 1}},
        {"magenta", {1, 0, 1}}, {"yellow", {1, 1, 0}}, {"gray", {1, 1, 1}}};
    std::vector<Index> starts;
    std::map<int, Index> byTag;
    for (const pugi::xml_node channel :
         description.child("Channels").children("ChannelDescription")) {
        const int bits = std::clamp(channel.attribute("Resolution").as_int(), 1, 64);
        const StoredType type{channel.attribute("DataType").as_int() == 1 ? StoredType::Real
                                                                          : StoredType::Unsigned,
                              static_cast<int>(std::bit_ceil(static_cast<unsigned>(bits + 7) / 8))};
        if (!starts.empty() && type != scene.type) {
            scene.fill = [](const Scene::Target&) {
                throw unsupported("channels of different types");
            };
        }
        scene.type = type;
        starts.push_back(
            std::clamp<Index>(channel.attribute("BytesInc").as_llong(), 0, block.bytes));
        byTag[channel.attribute("ChannelTag").as_int()] = starts.back();
        const auto colour = colours.find(inLowerCase(channel.attribute("LUTName").value()));
        scene.addChannel("",
                         colour == colours.end() ? std::nullopt : std::optional(colour->second));
    }
    scene.channels = std::ssize(starts);
    if (starts.size() == 3 && byTag.contains(1) && byTag.contains(2) && byTag.contains(3)) {
        scene.image.content = Content::Colour;
        return {byTag[1], byTag[2], byTag[3]};
    }
    return starts;
}

struct Tree {
    std::shared_ptr<const BinaryFile> file;
    std::map<std::string, Block> blocks;
    std::vector<Scene> scenes;
    /// They are listed last, so that the others have the numbers that other readers give them.
    std::vector<Scene> mosaics;

    void addImages(const std::string& name, pugi::xml_node description, const Block& block) {
        Scene model;
        std::map<int, Axis> axes = axesOf(description, block);
        Values values{file,
                      addChannels(model, description, block),
                      {axes[X], axes[Y], axes[Z], axes[Time]},
                      model.type.bytes};
        if (axes[Y].count == 1 && axes[Z].count > 1) { // A vertical section.
            std::swap(values.axes[1], values.axes[2]);
        }
        const auto& [x, y, z, time] = values.axes;
        model.image.geometry.size = {x.count, y.count, z.count};
        model.setTimepoints(time.count);
        model.image.timeStamps = timeStampsOf(description.parent(), time);
        model.calibrate({x.spacing, y.spacing, z.spacing});
        Index reach =
            model.type.bytes + (values.starts.empty() ? 0 : std::ranges::max(values.starts));
        auto count = static_cast<double>(model.channels * model.type.bytes);
        for (const Axis& axis : axes | std::views::values) {
            reach = std::min(reach + (axis.count - 1) * axis.stride, block.bytes + 1);
            count *= static_cast<double>(axis.count);
        }
        if (!model.fill && (reach > block.bytes || count > static_cast<double>(block.bytes))) {
            throw damagedData();
        }
        const bool isSection = axes[Y].count != y.count;
        std::erase_if(axes, [](const auto& own) {
            return (own.first >= X && own.first <= Time) || own.second.count == 1;
        });
        const bool mayJoin = axes.contains(tileAxis) && !isSection && !model.fill;
        model.name = name;
        values.tiles = {{block.offset}};
        addEachPlace(model, values, axes,
                     mayJoin ? placesOfTiles(description.parent(), model.image.geometry,
                                             axes[tileAxis].count)
                             : std::vector<Voxel>());
    }

    /// Each place along an axis beyond space and time, such as a tile, is an image of its own.
    void addEachPlace(Scene model, Values values, const std::map<int, Axis>& axes,
                      const std::vector<Voxel>& tilePlaces) {
        const std::string name = model.name;
        const Index start = values.tiles.front().offset;
        for (Index number = 0;; ++number) {
            Index rest = number;
            Index offset = start;
            bool isFirstTile = !tilePlaces.empty();
            std::string joinedName = model.name = name;
            for (const auto& [id, axis] : axes) {
                const Index place = rest % axis.count;
                const std::string part = fmt::format(", {} {}", nameOfAxis(id), place);
                model.name += part;
                joinedName += id == tileAxis ? ", all tiles joined" : part;
                isFirstTile = isFirstTile && (id != tileAxis || place == 0);
                offset += place * axis.stride;
                rest /= axis.count;
            }
            if (rest > 0) {
                return;
            }
            values.tiles = {{offset}};
            if (Scene& scene = addScene(scenes) = model; !model.fill) {
                offerValues(scene, values);
            }
            if (auto joined = isFirstTile
                                  ? joinedTiles(model, values, axes.at(tileAxis), tilePlaces)
                                  : std::nullopt) {
                joined->name = joinedName;
                mosaics.push_back(*std::move(joined));
            }
        }
    }

    void addElement(pugi::xml_node element, const std::string& name, int depth) {
        constexpr int deepest = 32;
        const pugi::xml_node description =
            element.first_element_by_path("Data/Image/ImageDescription");
        const pugi::xml_node memory = element.child("Memory");
        if (!description.empty() && memory.attribute("Size").as_llong() > 0) {
            const std::u16string id =
                std::filesystem::path(memory.attribute("MemoryBlockID").value()).u16string();
            const auto block =
                blocks.find({reinterpret_cast<const char*>(id.data()), 2 * id.size()});
            if (block == blocks.end()) {
                throw damagedData();
            }
            addImages(name, description, block->second);
        }
        for (const pugi::xml_node child : element.child("Children").children("Element")) {
            if (depth == deepest) {
                throw damagedHeader();
            }
            addElement(child, (name.empty() ? "" : name + '/') + child.attribute("Name").value(),
                       depth + 1);
        }
    }
};

} // namespace
} // namespace lif

std::vector<Scene> scenesOfLif(const std::filesystem::path& path) {
    const auto file = std::make_shared<const BinaryFile>(path);
    const std::string start = file->bytesAt(0, 13);
    const Index textBytes = Index{2} * valueIn<std::uint32_t>(start, 9);
    if (valueIn<std::int32_t>(start, 0) != 0x70 || start[8] != '*') {
        throw damagedHeader();
    }
    const std::string text = file->metadataAt(13, textBytes);
    pugi::xml_document xml;
    if (!xml.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf16_le)) {
        throw damagedHeader();
    }
    const pugi::xml_node root = xml.document_element();
    lif::Tree tree{file,
                   lif::blocksOf(*file, 13 + textBytes, root.attribute("Version").as_int() > 1)};
    tree.addElement(root.child("Element"), "", 0);
    std::ranges::move(tree.mosaics, std::back_inserter(tree.scenes));
    return std::move(tree.scenes);
}

} // namespace voxcaliper::io
