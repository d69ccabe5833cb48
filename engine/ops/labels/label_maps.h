#pragma once

#include "engine/ops/common.h"
#include "kernels/labels/in_parts.h"

/// The kernels on labels, for images that are in memory or in chunks. Labels are uint32 unless it
/// says otherwise.
namespace voxcaliper {

/// Labels from 1 to `count`.
struct LabelledImage {
    Image labels;
    kernels::Label count;
};

/// Throws Error for more objects than labels can number.
void checkCanNumber(Index objects);

/// The connected components of the mask, or of its background, in the order of their first voxels.
LabelledImage piecesOf(const Device& device, const Image& mask, kernels::Connectivity touching,
                       bool ofBackground);

/// Each voxel's entry of the table.
template <class T>
Image lookedUp(const Device& device, const Image& labels, std::vector<T> table, Content content,
               const std::string& unit = {}) {
    return voxelByVoxel<T>(
        device, {channelOf(labels, 0)}, content,
        [shared = std::make_shared<const std::vector<T>>(std::move(table))](
            const Device& own, const auto& images, T* output) {
            const Pixels pixels = images[0].pixels(own);
            kernels::lookUp(own, static_cast<const kernels::Label*>(pixels.data), pixels.count,
                            *shared, output);
        },
        unit);
}

/// The first channel's labels, of any type, numbered from 1; and from 0 on, what they were.
std::pair<Image, std::vector<kernels::Label>> compacted(const Device& device, const Image& labels);

/// Chunked labels of any type, as their places in a rising list of all that occur.
Image placesAmong(const Image& labels, std::vector<kernels::Label> present);

std::vector<kernels::Extent> extentsOf(const Device& device, const LabelledImage& objects);

/// Of the first channel's values. The labels may be a mask.
std::vector<kernels::Spread> spreadsOf(const Device& device, const LabelledImage& objects,
                                       const Image& values, bool skipsZeros = false);

/// By the voxels' indices.
std::vector<kernels::Label> labelsAt(const Device& device, const Image& labels,
                                     const std::vector<Index>& voxels);

/// The tiles of the first channel's labels, with all channels of the values, which may be none.
kernels::LabelParts partsOf(const Image& labels, const Image& values);

} // namespace voxcaliper
