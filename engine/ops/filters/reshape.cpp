#include "engine/data/chunks.h"
#include "engine/data/grids.h"
#include "engine/graph/operation.h"
#include "kernels/resample/resample.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include "engine/ops/image_operations.h"
#include <utility>

namespace voxcaliper {

namespace reshape {
namespace {

const Param along{.key = "axis",
                  .label = "Along",
                  .kind = ParamKind::Choice,
                  .help = "Choose the axis to project along.",
                  .initial = "z",
                  .choices = {"x", "y", "z"}};

template <int Axis, bool IsLast>
Param bound() {
    const auto suggest = [](const Context& context) {
        const auto last = static_cast<double>(context.image("image").geometry.size[Axis] - 1);
        return Suggestion{IsLast ? last : 0, {0, std::max(last, 1.0)}, 1};
    };
    return {.key = fmt::format("{}-{}", IsLast ? "last" : "first", "xyz"[Axis]),
            .label = fmt::format("{} {}", IsLast ? "Last" : "First", "xyz"[Axis]),
            .help = fmt::format("This is the {} voxel that is kept, counted from 0.",
                                IsLast ? "last" : "first"),
            .suggest = suggest,
            .limits = {0, maxChunkedAxisLength}};
}

const std::vector<Param> bounds{bound<0, false>(), bound<0, true>(),  bound<1, false>(),
                                bound<1, true>(),  bound<2, false>(), bound<2, true>()};

Values crop(Context& context) {
    const Image& image = context.image("image");
    Voxel low{};
    Voxel high{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        low[axis] = std::llround(context.number(bounds[2 * axis]));
        high[axis] = std::min<Index>(std::llround(context.number(bounds[2 * axis + 1])),
                                     image.geometry.size[axis] - 1);
        if (low[axis] > high[axis]) {
            throw Error(fmt::format(
                "First {}, {}, lies beyond the last, {}. Lower the first, or raise the last.",
                "xyz"[axis], low[axis], high[axis]));
        }
    }
    if (image.isChunked()) {
        const VoxelBox box{low, {high[0] + 1, high[1] + 1, high[2] + 1}};
        if (box.size() != image.geometry.size) {
            context.notices.push_back(fmt::format(
                "Only the cropped box is used: {:.2g} % of the image.",
                std::min(99.0, 100.0 * static_cast<double>(voxelCount(box.size())) /
                                   static_cast<double>(voxelCount(image.geometry.size)))));
        }
        return {croppedChunks(image, box)};
    }
    return {onGrid(context.device, image, partOf(image.geometry, low, high))};
}

/// A 2D image whose one slice is as thick as the volume, so that it shows in every slice of that.
Geometry flattened(const Geometry& grid, int axis) {
    Vec3 middle{};
    middle[axis] = static_cast<double>(grid.size[axis] - 1) / 2;
    Geometry flat = grid;
    flat.origin = grid.positionOf(middle);
    for (int to = 0; const int from : {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2, axis}) {
        flat.size[to] = grid.size[from];
        flat.spacing[to] = grid.spacing[from];
        flat.spacingIsKnown[to] = grid.spacingIsKnown[from];
        flat.axes[to++] = grid.axes[from];
    }
    flat.spacing[2] *= static_cast<double>(std::exchange(flat.size[2], 1));
    return flat;
}

Values project(Context& context) {
    const Device& device = context.device;
    Image image = context.image("image");
    const Size3 size = image.geometry.size;
    const int axis = context.choice(along).front() - 'x';
    image.geometry = flattened(image.geometry, axis);
    image.paletteIndices.reset();
    for (ChannelPtr& channel : image.channels) {
        const PixelType type = channel->type();
        const Buffer values =
            device.allocateBytes(voxelCount(image.geometry.size) * bytesPerPixel(type));
        kernels::projectMaximum(device, channel->pixels(device), size, axis, values.data());
        device.finish();
        channel = std::make_shared<Channel>(values, type);
    }
    return {image};
}

} // namespace
} // namespace reshape

std::vector<Operation> reshapingOperations() {
    return {{.id = "crop",
             .label = "Crop",
             .help = "Keeps only a box of the image. The box stays where it is in space.",
             .inputs = {{"image", "Image", Kind::Channels}},
             .outputs = {{"image", "Cropped", Kind::Scalar}},
             .params = reshape::bounds,
             .run = reshape::crop,
             .worksInTiles = true,
             .picksBox = true},
            {.id = "project",
             .label = "Maximum projection",
             .help = "Makes a maximum intensity projection (MIP) of a volume along one axis.",
             .inputs = {{"image", "Image", Kind::Channels}},
             .outputs = {{"image", "Projection", Kind::Scalar}},
             .params = {reshape::along},
             .run = reshape::project}};
}

} // namespace voxcaliper
