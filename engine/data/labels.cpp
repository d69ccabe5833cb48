#include "engine/data/labels.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <cstring>

namespace voxcaliper {

namespace {

Index asLabel(double value) {
    if (value < 0 || value > UINT32_MAX || value != std::floor(value)) {
        throw Error(fmt::format(
            "Labels are whole numbers from 0, and this image holds {}. Threshold it first.",
            value));
    }
    return static_cast<Index>(value);
}

void include(Region& region, const Voxel& first, Index length) {
    const Voxel last{first[0] + length - 1, first[1], first[2]};
    for (int axis = 0; axis < 3; ++axis) {
        region.low[axis] =
            region.voxels == 0 ? first[axis] : std::min(region.low[axis], first[axis]);
        region.high[axis] = std::max(region.high[axis], last[axis]);
    }
    region.voxels += length;
}

template <class T>
std::map<Index, Region> regionsIn(const T* values, const Size3& size, const Device& device) {
    std::map<Index, Region> regions;
    for (Index row = 0; row < size[1] * size[2]; ++row) {
        device.checkpoint(static_cast<double>(row) / static_cast<double>(size[1] * size[2]));
        const T* line = values + row * size[0];
        for (Index x = 0, end = 0; x < size[0]; x = end) {
            for (end = x + 1; end < size[0] && line[end] == line[x]; ++end) {
            }
            if (line[x] != 0) {
                include(regions[asLabel(line[x])], {x, row % size[1], row / size[1]}, end - x);
            }
        }
    }
    return regions;
}

/// The index in `grid` of each voxel axis's first and last voxel, if both are voxels of `grid`.
std::optional<std::pair<Voxel, Voxel>> spanWithin(const Geometry& part, const Geometry& grid) {
    const auto voxelOf = [&](const Voxel& own) -> std::optional<Voxel> {
        constexpr double tolerance = 0.02;
        const Vec3 position = part.positionOf(asPoint(own));
        const std::optional<Voxel> voxel = grid.voxelAt(position);
        return voxel && length(grid.indexOf(position) - asPoint(*voxel)) < tolerance ? voxel
                                                                                     : std::nullopt;
    };
    const std::optional<Voxel> first = voxelOf({});
    if (!first || part.unit != grid.unit) {
        return std::nullopt;
    }
    Voxel last = *first;
    for (int axis = 0; axis < 3; ++axis) {
        Voxel own{};
        own[axis] = part.size[axis] - 1;
        Voxel expected = *first;
        const std::optional<Voxel> end = voxelOf(own);
        expected[axis] += end && end->at(axis) < first->at(axis) ? -own[axis] : own[axis];
        if (end != expected) {
            return std::nullopt;
        }
        last[axis] = expected[axis];
    }
    return std::pair(*first, last);
}

} // namespace

Image asLabels(const Image& image) {
    if (!image.paletteIndices) {
        return image;
    }
    return {.geometry = image.geometry,
            .channels = {image.paletteIndices},
            .content = Content::Labels,
            .segmentation = image.segmentation};
}

std::vector<Region> regionsOf(const Image& labels, const Device& device) {
    if (labels.channels.size() > 1 && !labels.segmentation) {
        throw Error("Labels have one channel, and this image has several. Choose one.");
    }
    std::vector<std::map<Index, Region>> layers;
    layers.reserve(labels.channels.size());
    for (const ChannelPtr& layer : labels.channels) {
        layers.push_back(visitPixels(layer->pixels(Device()), [&](const auto* values) {
            return regionsIn(values, labels.geometry.size, device);
        }));
    }
    std::vector<Region> regions;
    for (const Segment& segment :
         labels.segmentation ? labels.segmentation->segments : std::vector<Segment>()) {
        regions.push_back(layers.at(segment.layer)[segment.label]);
        regions.back().segment = segment;
        layers[segment.layer].erase(segment.label);
    }
    for (int layer = 0; layer < std::ssize(layers); ++layer) {
        for (auto& [label, region] : layers[layer]) {
            region.segment = {.colour = labelColour(label), .layer = layer, .label = label};
            regions.push_back(std::move(region));
        }
    }
    return regions;
}

std::optional<Image> uncropped(const Image& labels, const Geometry& grid) {
    const auto span = spanWithin(labels.geometry, grid);
    if (!span) {
        return std::nullopt;
    }
    Image whole = labels;
    whole.geometry = grid;
    const Size3& size = labels.geometry.size;
    const auto place = [&](int axis, Index index) {
        const Index first = span->first[axis];
        return span->second[axis] < first ? first - index : first + index;
    };
    for (ChannelPtr& layer : whole.channels) {
        const Buffer voxels =
            Device().zeroedBytes(voxelCount(grid.size) * bytesPerPixel(labels.type()));
        visitPixels(layer->pixels(Device()), [&]<class T>(const T* values) {
            for (Index row = 0; row < size[1] * size[2]; ++row) {
                T* line = voxels.data<T>() + linearIndex(grid.size, {0, place(1, row % size[1]),
                                                                     place(2, row / size[1])});
                for (Index x = 0; x < size[0]; ++x) {
                    line[place(0, x)] = values[row * size[0] + x];
                }
            }
        });
        layer = std::make_shared<Channel>(voxels, labels.type());
    }
    return whole;
}

void LayerPacker::add(Segment segment, const std::vector<Run>& runs) {
    const auto hasRoom = [&](const Buffer& layer) {
        return std::ranges::all_of(runs, [&](const Run& run) {
            const auto* first = layer.data<std::uint16_t>() + run.start;
            return std::count(first, first + run.length, 0) == run.length;
        });
    };
    segment.layer = static_cast<int>(std::ranges::find_if(layers_, hasRoom) - layers_.begin());
    if (segment.layer == std::ssize(layers_)) {
        layers_.push_back(Device().zeroedBytes(2 * voxelCount(grid_.size)));
    }
    for (const Run& run : runs) {
        std::fill_n(layers_[segment.layer].data<std::uint16_t>() + run.start, run.length,
                    segment.label);
    }
    segmentation_.segments.push_back(std::move(segment));
}

Image LayerPacker::finish() && {
    const Index count = voxelCount(grid_.size);
    if (layers_.empty()) {
        layers_.push_back(Device().zeroedBytes(2 * count));
    }
    const bool fitsBytes = std::ranges::all_of(
        segmentation_.segments, [](const Segment& segment) { return segment.label < 256; });
    Image image{.geometry = grid_, .content = Content::Labels};
    for (Buffer& layer : layers_) {
        if (fitsBytes) {
            const Buffer bytes = Device().allocateBytes(count);
            std::copy_n(layer.data<std::uint16_t>(), count, bytes.data<std::uint8_t>());
            layer = bytes;
        }
        image.channels.push_back(
            std::make_shared<Channel>(layer, fitsBytes ? PixelType::UInt8 : PixelType::UInt16));
    }
    image.segmentation = std::make_shared<Segmentation>(std::move(segmentation_));
    return image;
}

Table labelTable(const Image& labels, const Device& device) {
    const Geometry& grid = labels.geometry;
    Table table;
    for (const Region& region : regionsOf(labels, device)) {
        const auto voxels = static_cast<double>(region.voxels);
        table.addRow();
        table.set("label", static_cast<double>(region.segment.label));
        table.set("name", region.segment.name);
        table.set("layer", 1.0 * region.segment.layer);
        table.set("voxels", voxels);
        table.set({"volume", {}, voxels * grid.voxelVolume(), grid.volumeUnit()});
    }
    return table;
}

} // namespace voxcaliper
