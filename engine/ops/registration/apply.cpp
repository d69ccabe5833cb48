#include "engine/ops/common.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/registration/transform_port.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace applying {
namespace {

const Param resample{
    .key = "resample",
    .label = "Always resample",
    .kind = ParamKind::Flag,
    .help =
        "Without this, a rigid transform only gives the voxels a new place, which loses nothing."};

Values moveImage(Context& context) {
    const auto& transform = context.held<Transform>("transform");
    const Image& image = context.image("image");
    if (image.geometry.isVolume() != transform.grid.isVolume() ||
        image.geometry.isCalibrated() != transform.grid.isCalibrated()) {
        throw Error("The image differs from those of the transform in its unit or its number of "
                    "axes. Choose one that belongs to the moving image.");
    }
    return {(context.flag(resample) ? resampled : moved)(context.device, image, transform)};
}

Values movePoints(Context& context) {
    const auto& transform = context.held<Transform>("transform");
    const Shapes& given = *context.shapes("objects");
    const Geometry from = inUnitOf(given.grid, transform.grid);
    Shapes points{.grid = transform.grid, .table = given.table};
    std::array<Column, 3> places;
    for (const Vec3& centre : given.centres) {
        points.centres.push_back(
            transform.grid.indexOf(transform.inverseAt(from.positionOf(centre))));
        for (int axis = 0; axis < 3; ++axis) {
            places[axis].values.push_back(points.centres.back()[axis]);
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        if (const Column* old = given.table.find(std::string(1, "xyz"[axis]))) {
            Column column = *old;
            column.values = places[axis].values;
            points.table.add(column, false);
        }
    }
    return {std::make_shared<const Shapes>(std::move(points))};
}

} // namespace
} // namespace applying

std::vector<Operation> transformingOperations() {
    using namespace applying;
    Operation image{.id = "transform",
                    .label = "Apply transform",
                    .help = "Moves an image, mask or labels of the moving image to the fixed one.",
                    .inputs = {{.key = "image",
                                .label = "Image",
                                .kind = Kind::Channels,
                                .isRaw = true,
                                .request = "Open the image that is to be moved.",
                                .isOfOtherImage = true,
                                .isMoved = true},
                               transformPort()},
                    .outputs = {{"image", "Moved image", Kind::Picture}},
                    .params = {resample},
                    .run = moveImage,
                    .movesImages = true};
    Operation mask = image;
    mask.id = "transform_mask";
    mask.label = "Apply transform to a mask";
    mask.help = "Moves a mask that was made of the moving image to the fixed one.";
    mask.inputs[0] = {.key = "image",
                      .label = "Mask",
                      .kind = Kind::Mask,
                      .request = "This step moves a mask that other steps have made. For a mask "
                                 "file, use the step Apply transform."};
    mask.outputs = {{"mask", "Moved mask", Kind::Mask}};
    return {image,
            mask,
            {.id = "transform_points",
             .label = "Apply transform to points",
             .help = "Moves the centres of objects in the moving image to the fixed one. Their "
                     "measurements stay.",
             .inputs = {{"objects", "Objects", Kind::Shapes}, transformPort()},
             .outputs = {{"points", "Moved points", Kind::Shapes}},
             .run = movePoints,
             .movesImages = true}};
}

} // namespace voxcaliper
