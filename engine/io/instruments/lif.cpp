#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/scenes.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>
#include <pugixml.hpp>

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
    /// In micrometres.
    double spacing = 0;
};

enum AxisId { X = 1, Y, Z, Time, Wavelength };
constexpr int tileAxis = 10;

struct Values {
    std::shared_ptr<const BinaryFile> file;
    /// Of each channel's first value.
    std::vector<Index> starts;
    std::array<Axis, 4> axes;
    int bytes;

    void operator()(const Scene::Target& target) const {
        const Axis x = axes[0];
        const Axis y = axes[1];
        const Axis z = axes[2];
        const Axis time = axes[3];
        const Index rows = y.count * target.slab.count;
        parallelFor(target.device, rows * std::ssize(starts), x.count, [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                const Index row = i % rows;
                const std::string stored = file->bytesAt(
                    starts[i / rows] + target.time * time.stride +
                        (target.slab.first + row / y.count) * z.stride + row % y.count * y.stride,
                    (x.count - 1) * x.stride + bytes);
                gatherRow(stored.data(), x.stride, x.count, bytes,
                          target.channels[i / rows] + row * x.count * bytes);
            }
        });
    }
};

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
        if (own.attribute("Unit").value() == std::string_view("m") && axis.count > 1) {
            axis.spacing = 1e6 * std::abs(own.attribute("Length").as_double()) /
                           static_cast<double>(axis.count - 1);
        }
        axes[own.attribute("DimID").as_int()] = axis.count > 1 ? axis : Axis();
    }
    return axes;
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

    /// Each place along an axis beyond space and time, such as a tile, is an image of its own.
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
        std::erase_if(axes, [](const auto& own) {
            return (own.first >= X && own.first <= Time) || own.second.count == 1;
        });
        for (Index number = 0;; ++number) {
            Index rest = number;
            Index offset = block.offset;
            model.name = name;
            for (const auto& [id, axis] : axes) {
                model.name += fmt::format(", {} {}",
                                          id == tileAxis     ? "tile"
                                          : id == Wavelength ? "wavelength"
                                                             : "step",
                                          rest % axis.count);
                offset += rest % axis.count * axis.stride;
                rest /= axis.count;
            }
            if (rest > 0) {
                return;
            }
            Values own = values;
            std::ranges::for_each(own.starts, [&](Index& start) { start += offset; });
            Scene& scene = addScene(scenes) = model;
            scene.fill = model.fill ? model.fill : std::move(own);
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
    return std::move(tree.scenes);
}

} // namespace voxcaliper::io
