#pragma once

#include "engine/data/tiles.h"
#include "engine/graph/operation.h"
#include "kernels/combine/combine.h"

#include <span>

/// What several operations share.
namespace voxcaliper {

inline const std::uint8_t* maskData(const Device& device, const Image& mask) {
    return static_cast<const std::uint8_t*>(mask.pixels(device).data);
}

inline const float* floatData(const Device& device, const Image& image) {
    return static_cast<const float*>(image.pixels(device).data);
}

/// How many voxels a mask holds.
Index voxelsIn(const Device& device, const Image& mask);

/// From each voxel of the mask to its background, or with `invert` the other way.
Image distanceIn(const Device& device, const Image& mask, bool invert);

/// Fills a mask, or floats, voxel by voxel from images on one grid. For chunked images that happens
/// whenever the result is read, so the function must hold what it needs by value.
template <class T, class Fill>
Image voxelByVoxel(const Device& device, const std::vector<Image>& inputs, Content content,
                   const Fill& fill, const std::string& unit = {}) {
    const auto make = [=](const Device& own, const std::vector<Image>& images) {
        ImageDraft<T> draft(own, images.front().geometry);
        fill(own, images, draft.data());
        return std::move(draft).finish(content, unit);
    };
    return std::ranges::any_of(inputs, &Image::isChunked)
               ? mapped(inputs, std::bind_front(make, Device()))
               : make(device, inputs);
}

/// Makes a filter of the input "image" work in tiles. It must look no farther than `reachOf` says,
/// take no more than `workBytes` a voxel, and remember nothing.
std::function<Values(Context&)> tiledFilter(const std::function<Values(Context&)>& run,
                                            const std::function<double(const Context&)>& reachOf,
                                            Index workBytes);

/// The first minus the second.
Image subtracted(const Device& device, const Image& first, const Image& second,
                 const std::string& unit = {});

/// The voxels whose values lie in the range, ends included.
Image maskWithin(const Device& device, const Image& image, const ValueRange& range);

/// Of two masks on one grid.
Image combined(const Device& device, const Image& first, const Image& second,
               kernels::Combination how);

/// A length of about so many of the finest voxels, with a slider up to `most` of them.
Suggestion lengthInVoxels(const Geometry& grid, double voxels, double most);

/// Labels with these names and colours, from 1.
Image withSegments(Image labels, const std::vector<std::pair<std::string, Rgb>>& segments);

/// A list as the value of a stage, and back.
template <class Stored, class T>
Image listAsImage(const std::vector<T>& list) {
    return {{}, {std::make_shared<Channel>(Device().upload(list), pixelTypeOf<Stored>())}};
}

template <class T>
std::span<const T> listIn(const Value& value) {
    const Buffer buffer = std::get<Image>(value).channels.front()->onHost();
    return {buffer.data<T>(), buffer.bytes() / sizeof(T)};
}

} // namespace voxcaliper
