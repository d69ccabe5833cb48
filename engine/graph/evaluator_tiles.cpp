#include "engine/data/tiles.h"
#include "engine/graph/cropping.h"
#include "engine/graph/evaluator.h"
#include "kernels/runtime/error.h"

#include <fmt/ranges.h>

// The evaluator's choice between memory and tiles.
namespace voxcaliper {

namespace {

std::vector<Image*> imagesOf(Context& context) {
    std::vector<Image*> images;
    for (Value& input : context.inputs | std::views::values) {
        if (auto* image = std::get_if<Image>(&input)) {
            images.push_back(image);
        }
    }
    return images;
}

/// A GPU may hold more than the host, which a result must reach to be shown or written.
bool resultFitsOnHost(const Image& image) {
    constexpr Index resultBytes = 8;
    return fitsInMemory(image.geometry.size, resultBytes + bytesOfVoxel(image));
}

ChannelPtr readWhole(const Device& device, const ChannelPtr& channel, const Size3& size) {
    const Index bytes = bytesPerPixel(channel->type());
    const Buffer whole = Device().allocateBytes(voxelCount(size) * bytes);
    const Image image{{.size = size}, {channel}};
    forEachTile(device.cpu(), Tiling::of({image}, {}, 0), {image},
                [&](const Device&, const Tile& tile) {
                    copyOverlap(tile.parts.front().pixels({}).data, tile.box, whole.data(),
                                {{}, size}, bytes);
                });
    return std::make_shared<Channel>(whole, channel->type());
}

OutOfMemory needsACrop(const Step& step, const std::string& cause) {
    return OutOfMemory{
        fmt::format("{} cannot work in tiles, and the image is too large for it. {} {}{}{}",
                    step.label(), cause, step.operation->insteadOfTiles,
                    step.operation->insteadOfTiles.empty() ? "" : " ", cropAdvice)};
}

} // namespace

Context Evaluator::inMemory(Context context, const Device& device) {
    for (Image* image : imagesOf(context)) {
        for (ChannelPtr& channel : image->channels) {
            if (channel->chunks()) {
                channel = derive(channel, "whole", [&](const Device&) {
                              return Image{{}, {readWhole(device, channel, image->geometry.size)}};
                          }).channels.front();
            }
        }
    }
    return context;
}

// The voxels are left out, since each tile is checked against its own.
std::string Evaluator::placeOfWork(const Step& step, std::size_t item,
                                   const Context& context) const {
    std::string place = fmt::format("{:?} {} {};", step.id, step.operation->id, item);
    if (!document_.isEmpty()) { // Some steps need no image.
        const Source& main = document_.items[item].sources.front();
        place += fmt::format("{:?} {};", main.name(), main.options.time);
    }
    if (context.window) {
        place += fmt::format("{} {};", context.window->low, context.window->high);
    }
    for (const auto& [port, input] : context.inputs) {
        if (const auto* image = std::get_if<Image>(&input)) {
            const Geometry& grid = image->geometry;
            place += fmt::format("{} {} {} {} {} {} {};", port, grid.size, grid.spacing, grid.unit,
                                 nameOf(image->type()), static_cast<int>(image->content),
                                 image->mainChannel.value_or(-1));
        }
    }
    return place;
}

Result Evaluator::runWhereItFits(const Step& step, std::size_t item, const Context& prepared,
                                 const Device& device) {
    Context context = prepared;
    const std::vector<Image*> images = imagesOf(context);
    const bool mayTile = step.operation->worksInTiles;
    const bool mayFit = std::ranges::all_of(images, [&](const Image* image) {
        return hasChunks(context) ? fitsEasily(*image)
                                  : !device.isCuda() || resultFitsOnHost(*image);
    });
    if (!mayTile || mayFit) {
        for (const Image* image : images) {
            if (image->isChunked() && !mayTile && !fitsInMemory(image->geometry.size, 1)) {
                throw needsACrop(step, "It does not fit in memory.");
            }
        }
        const std::size_t held = touched_.size();
        try {
            return runOnce(step, item, inMemory(prepared, device.share(0, 0)), device);
        } catch (const OutOfMemory& failure) {
            if (!mayTile) {
                throw images.empty() ? failure : needsACrop(step, failure.what());
            }
        }
        touched_.resize(held);
        cache_.dropUnused();
    }
    for (Image* image : images) {
        *image = asChunked(*image);
    }
    Result result = runOnce(step, item, context, device);
    if (!step.operation->picksBox) {
        result.notices.emplace_back(
            "Some steps work in tiles, as the image is large. That changes none of their results.");
    }
    return result;
}

} // namespace voxcaliper
