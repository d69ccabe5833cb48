#include "engine/data/chunks.h"

#include "engine/data/grids.h"
#include "kernels/runtime/error.h"

#include <fmt/ranges.h>

#include <cstring>

namespace voxcaliper {

namespace chunking {
namespace {

ChannelPtr chunkedOf(const ChannelPtr& channel, const Size3& size) {
    if (channel->chunks()) {
        return channel;
    }
    const auto read = [channel, size](const VoxelBox& box) {
        const Index bytes = bytesPerPixel(channel->type());
        Buffer part = Device().allocateBytes(voxelCount(box.size()) * bytes);
        copyOverlap(channel->pixels({}).data, {{}, size}, part.data(), box, bytes);
        return part;
    };
    return std::make_shared<Channel>(Chunks{channel->type(), {{size, read}}});
}

/// With the voxels that `read` gives for each of its channels.
Image inBox(Image image, const VoxelBox& box, const std::function<Buffer(const Chunks&)>& read) {
    image.geometry =
        partOf(image.geometry, box.low, {box.end[0] - 1, box.end[1] - 1, box.end[2] - 1});
    for (ChannelPtr& channel : image.channels) {
        channel = std::make_shared<Channel>(read(*channel->chunks()), channel->type());
    }
    image.joinedLabels.reset();
    image.paletteIndices.reset();
    return image;
}

using PlacedFunction = std::function<Image(const std::vector<Image>&, const VoxelBox&)>;

Image mappedAt(std::vector<Image> inputs, const PlacedFunction& function, bool takesLevels) {
    std::ranges::transform(inputs, inputs.begin(), asChunked);
    const auto first = inputs.front().channels.front()->chunks();
    std::size_t levels = takesLevels ? first->levels.size() : 1;
    Index scratchBytes = 0;
    for (const Image& input : inputs) {
        for (const ChannelPtr& channel : input.channels) {
            const auto own = channel->chunks();
            const bool isAlike = std::ranges::equal(own->levels, first->levels, {},
                                                    &Chunks::Level::size, &Chunks::Level::size);
            levels = isAlike ? levels : 1;
            scratchBytes += own->scratchBytes;
        }
    }
    const auto apply = [inputs, function](const VoxelBox& box,
                                          const std::function<Buffer(const Chunks&)>& read) {
        std::vector<Image> parts;
        parts.reserve(inputs.size());
        for (const Image& input : inputs) {
            parts.push_back(inBox(input, box, read));
        }
        return function(parts, box);
    };
    // One voxel of zero tells what kind of image the result is.
    Image result = apply({{}, {1, 1, 1}}, [](const Chunks& own) {
        return Device().zeroedBytes(bytesPerPixel(own.type));
    });
    result.geometry = inputs.front().geometry;
    for (std::size_t channel = 0; channel < result.channels.size(); ++channel) {
        Chunks chunks{result.channels[channel]->type(), {}, first->grain, scratchBytes};
        for (std::size_t level = 0; level < levels; ++level) {
            chunks.levels.push_back(
                {first->levels[level].size, [apply, channel, level](const VoxelBox& box) {
                     const auto read = [&](const Chunks& own) {
                         return own.levels[level].read(box);
                     };
                     return apply(box, read).channels[channel]->onHost();
                 }});
        }
        result.channels[channel] = std::make_shared<Channel>(std::move(chunks));
    }
    return result;
}

} // namespace
} // namespace chunking

void checkChunkedSize(const Size3& size) {

    constexpr double mostVoxels = 0x1p41;
    if (std::ranges::min(size) < 1) {
        checkSize(size);
    }
    if (const Vec3 sides = asPoint(size); std::ranges::max(size) > maxChunkedAxisLength ||
                                          sides[0] * sides[1] * sides[2] > mostVoxels) {
        throw Error(
            fmt::format("Its size, {}, is past the limit of 2^21 voxels an axis and 2^41 an image.",
                        fmt::join(size, " x ")));
    }
}

Index bytesOfVoxel(const Image& image) {
    return std::ssize(image.channels) * bytesPerPixel(image.type());
}

Image asChunked(Image image) {
    for (ChannelPtr& channel : image.channels) {
        channel = chunking::chunkedOf(channel, image.geometry.size);
    }
    return image;
}

void copyOverlap(const void* values, const VoxelBox& from, void* target, const VoxelBox& to,
                 Index bytesEach) {
    const VoxelBox both = from.within(to);
    for (Index z = both.low[2]; z < both.end[2]; ++z) {
        for (Index y = both.low[1]; y < both.end[1]; ++y) {
            const Voxel start{both.low[0], y, z};
            std::memcpy(static_cast<char*>(target) + to.indexOf(start) * bytesEach,
                        static_cast<const char*>(values) + from.indexOf(start) * bytesEach,
                        both.size()[0] * bytesEach);
        }
    }
}

Image partOf(const Image& image, const VoxelBox& box) {
    return chunking::inBox(asChunked(image), box,
                           [&](const Chunks& own) { return own.levels.front().read(box); });
}

Image croppedChunks(const Image& image, const VoxelBox& box) {
    Image cropped = image;
    cropped.geometry =
        partOf(image.geometry, box.low, {box.end[0] - 1, box.end[1] - 1, box.end[2] - 1});
    cropped.joinedLabels.reset();
    for (ChannelPtr& channel : cropped.channels) {
        Chunks chunks = *channel->chunks();
        const Voxel back{-box.low[0], -box.low[1], -box.low[2]};
        chunks.levels = {{box.size(), [back, read = chunks.levels.front().read](
                                          const VoxelBox& own) { return read(own.from(back)); }}};
        channel = std::make_shared<Channel>(std::move(chunks));
    }
    return cropped;
}

Image mapped(const std::vector<Image>& inputs, const PartFunction& function) {
    return chunking::mappedAt(
        inputs,
        [function](const std::vector<Image>& parts, const VoxelBox&) { return function(parts); },
        true);
}

Image mappedByPlace(const Image& input,
                    const std::function<Image(const Image&, const VoxelBox&)>& function) {
    return chunking::mappedAt(
        {input},
        [function](const std::vector<Image>& parts, const VoxelBox& box) {
            return function(parts.front(), box);
        },
        false);
}

} // namespace voxcaliper
