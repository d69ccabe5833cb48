#include "engine/ops/labels/label_maps.h"

#include "engine/ops/in_tiles/components.h"

namespace voxcaliper {

using kernels::Label;

void checkCanNumber(Index objects) {
    if (objects >= Index{std::numeric_limits<Label>::max()}) {
        throw Error("The image has more objects than the limit of 2^32. Smooth it, or crop it.");
    }
}

LabelledImage piecesOf(const Device& device, const Image& mask, kernels::Connectivity touching,
                       bool ofBackground) {
    if (mask.isChunked()) {
        return componentsInTiles(device, mask, touching, ofBackground);
    }
    ImageDraft<Label> labels(device, mask.geometry);
    const Label count = kernels::labelComponents(device, maskData(device, mask), mask.geometry.size,
                                                 touching, ofBackground, labels.data());
    return {std::move(labels).finish(Content::Labels), count};
}

std::pair<Image, std::vector<Label>> compacted(const Device& device, const Image& labels) {
    if (labels.isChunked()) {
        std::vector<Label> present{0};
        std::ranges::transform(kernels::measureInParts(device, partsOf(labels, {}), {}),
                               std::back_inserter(present), &kernels::LabelMeasures::label);
        return {placesAmong(labels, present), present};
    }
    ImageDraft<Label> draft(device, labels.geometry);
    std::vector<Label> present =
        kernels::compactLabels(device, labels.pixels(device), labels.geometry.size, draft.data());
    return {std::move(draft).finish(Content::Labels), std::move(present)};
}

Image placesAmong(const Image& labels, std::vector<Label> present) {
    return voxelByVoxel<Label>(
        {}, {channelOf(labels, 0)}, Content::Labels,
        [all = std::make_shared<const std::vector<Label>>(std::move(present))](
            const Device& own, const auto& images, Label* output) {
            const Pixels pixels = images[0].pixels(own);
            visitPixels(pixels, [&](const auto* values) {
                for (Index i = 0; i < pixels.count; ++i) {
                    if (i > 0 && values[i] == values[i - 1]) {
                        output[i] = output[i - 1];
                        continue;
                    }
                    // A coarse level may hold blends of labels.
                    const auto value = static_cast<double>(values[i]);
                    const auto found = std::ranges::lower_bound(*all, value);
                    output[i] = found != all->end() && *found == value
                                    ? static_cast<Label>(found - all->begin())
                                    : 0;
                }
            });
        });
}

std::vector<kernels::Extent> extentsOf(const Device& device, const LabelledImage& objects) {
    const auto& [labels, count] = objects;
    return labels.isChunked()
               ? kernels::extentsInParts(device, partsOf(labels, {}), count)
               : kernels::extentsOf(device, {labels.pixels(device), labels.geometry.size, count});
}

std::vector<kernels::Spread> spreadsOf(const Device& device, const LabelledImage& objects,
                                       const Image& values, bool skipsZeros) {
    const auto& [labels, count] = objects;
    if (!labels.isChunked()) {
        return kernels::spreadsOf(device, {labels.pixels(device), labels.geometry.size, count},
                                  values.pixels(device), skipsZeros);
    }
    std::vector<kernels::Spread> spreads(count + std::size_t{1}, {NAN, NAN, NAN, NAN});
    for (const kernels::LabelMeasures& own : kernels::measureInParts(
             device, partsOf(labels, channelOf(values, 0)), {.skipsZeros = skipsZeros})) {
        spreads.at(own.label) = own.spreads.front();
    }
    return spreads;
}

std::vector<Label> labelsAt(const Device& device, const Image& labels,
                            const std::vector<Index>& voxels) {
    if (!labels.isChunked()) {
        return kernels::labelsAt(device, static_cast<const Label*>(labels.pixels(device).data),
                                 voxels);
    }
    std::vector<Label> found(voxels.size());
    const Size3& size = labels.geometry.size;
    forTilesWith(
        device, voxels.size() == 1 ? Tiling{size, {1, 1, 1}} : Tiling::of({labels}, {}, 0),
        {labels}, voxels, [&](const Device&, const Tile& tile, const std::vector<Index>& places) {
            const auto* values = static_cast<const Label*>(tile.parts.front().pixels({}).data);
            for (const Index place : places) {
                found[place] = values[tile.box.indexOf(voxelAt(size, voxels[place]))];
            }
        });
    return found;
}

kernels::LabelParts partsOf(const Image& labels, const Image& values) {
    std::vector<Image> images{channelOf(labels, 0)};
    if (!values.channels.empty()) {
        images.push_back(values);
    }
    return [images](const Device& device, const Size3& halo, const auto& visit) {
        forEachTile(
            device, Tiling::of(images, halo, 8), images, [&](const Device& own, const Tile& tile) {
                kernels::LabelPart part{tile.parts.front().pixels({}), {}, tile.box, tile.core};
                for (std::size_t i = 0; images.size() > 1 && i < tile.parts.back().channels.size();
                     ++i) {
                    part.values.push_back(tile.parts.back().channels[i]->pixels({}));
                }
                visit(own, part);
            });
    };
}

} // namespace voxcaliper
