#include "engine/operation.h"
#include "kernels/threshold/threshold.h"

namespace voxcaliper {

namespace {

Suggestion firstLabel(const Device& device, const Image& image) {
    const kernels::Statistics labels =
        kernels::statistics(device, image.pixels(device), {1, kernels::finiteValues.high});
    if (labels.count == 0) {
        return {1, {0, 1}, 1};
    }
    return {std::ceil(labels.minimum), {0, std::ceil(labels.maximum)}, 1};
}

const Param label{.key = "label",
                  .label = "Label",
                  .kind = ParamKind::Segment,
                  .help = "The value whose voxels form the mask.",
                  .suggest = firstLabel};

Values selectLabel(Context& context) {
    const Image& image = context.image("labels");
    ImageDraft<std::uint8_t> mask(context.device, image.geometry);
    kernels::markEqual(context.device, image.pixels(context.device), context.number(label),
                       mask.data());
    return {std::move(mask).finish(Content::Mask)};
}

Values selectNonZero(Context& context) {
    const Image& image = context.image("labels");
    ImageDraft<std::uint8_t> mask(context.device, image.geometry);
    kernels::markNonZero(context.device, image.pixels(context.device), mask.data());
    return {std::move(mask).finish(Content::Mask)};
}

} // namespace

Operation labelOperation() {
    return {.id = "label",
            .label = "Select label",
            .help = "Makes a mask of one label in a label map.",
            .inputs = {{"labels", "Labels", Kind::Scalar}},
            .outputs = {{"mask", "Selected label", Kind::Mask}},
            .params = {label},
            .run = selectLabel};
}

Operation nonZeroOperation() {
    return {.id = "nonzero",
            .label = "Select all labels",
            .help = "Makes a mask of every voxel that is not zero.",
            .inputs = {{"labels", "Labels", Kind::Scalar}},
            .outputs = {{"mask", "All labels", Kind::Mask}},
            .run = selectNonZero};
}

} // namespace voxcaliper
