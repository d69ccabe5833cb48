#include "engine/operation.h"
#include "engine/text.h"
#include "kernels/combine/combine.h"
#include "kernels/runtime/error.h"
#include "kernels/threshold/threshold.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

/// The first with this name or label; null when there is none.
const Segment* segmentFor(const Image& image, const ParamValue& wanted) {
    for (std::size_t i = 0; image.segmentation && i < image.segmentation->segments.size(); ++i) {
        const Segment& segment = image.segmentation->segments[i];
        if (wanted == ParamValue(segment.name) || wanted == ParamValue(1.0 * segment.label)) {
            return &segment;
        }
    }
    return nullptr;
}

Suggestion firstLabel(const Context& context) {
    const Device& device = context.device;
    const Image& image = context.image("labels");
    const kernels::Statistics labels =
        kernels::statistics(device, image.pixels(device), {1, kernels::finiteValues.high});
    Suggestion first{1, {0, 1}, 1};
    if (labels.count > 0) {
        first = {std::ceil(labels.minimum), {0, std::ceil(labels.maximum)}, 1};
    }
    for (std::size_t i = 0; image.segmentation && i < image.segmentation->segments.size(); ++i) {
        // Layers may use the same label, which then means the first.
        if (const Segment& segment = image.segmentation->segments[i]; !segment.name.empty()) {
            const ParamValue number = 1.0 * segment.label;
            first.segments.emplace_back(
                segment.name, segmentFor(image, number) == &segment ? number : segment.name);
        }
    }
    return first;
}

const Param label{.key = "label",
                  .label = "Label",
                  .kind = ParamKind::Segment,
                  .help = "The value, or the named segment, whose voxels form the mask.",
                  .suggest = firstLabel};

Values selectLabel(Context& context) {
    const Image& image = context.image("labels");
    const Segment* segment = segmentFor(image, context.valueOf(label));
    if (const auto* name = std::get_if<std::string>(&context.valueOf(label)); name && !segment) {
        const auto& named = context.params.at(label.key).suggestion.segments;
        throw Error(fmt::format(
            "There is no segment \"{}\"; the segments are: {}.", *name,
            named.empty() ? "none" : listed(named, [](const auto& each) { return each.first; })));
    }
    if (segment != nullptr && std::holds_alternative<double>(context.valueOf(label)) &&
        std::ranges::count(image.segmentation->segments, segment->label, &Segment::label) > 1) {
        context.notices.push_back(fmt::format(
            "Several segments have the label {}; \"{}\" is selected, and a name selects another.",
            segment->label, segment->name));
    }
    ImageDraft<std::uint8_t> mask(context.device, image.geometry);
    kernels::markEqual(context.device,
                       image.channels.at(segment ? segment->layer : 0)->pixels(context.device),
                       segment ? segment->label : context.number(label), mask.data());
    return {std::move(mask).finish(Content::Mask)};
}

Values selectNonZero(Context& context) {
    const Device& device = context.device;
    const Image& image = context.image("labels");
    ImageDraft<std::uint8_t> mask(device, image.geometry);
    kernels::markNonZero(device, image.pixels(device), mask.data());
    for (std::size_t layer = 1; layer < image.channels.size(); ++layer) {
        const ImageDraft<std::uint8_t> more(device, image.geometry);
        kernels::markNonZero(device, image.channels[layer]->pixels(device), more.data());
        kernels::combine(device, mask.data(), more.data(), voxelCount(image.geometry.size),
                         kernels::Combination::Union, mask.data());
    }
    return {std::move(mask).finish(Content::Mask)};
}

} // namespace

Operation labelOperation() {
    return {.id = "label",
            .label = "Select label",
            .help = "Makes a mask of one label in a label map.",
            .inputs = {{"labels", "Labels", Kind::Labels}},
            .outputs = {{"mask", "Selected label", Kind::Mask}},
            .params = {label},
            .run = selectLabel};
}

Operation nonZeroOperation() {
    return {.id = "nonzero",
            .label = "Select all labels",
            .help = "Makes a mask of every voxel that is not zero.",
            .inputs = {{"labels", "Labels", Kind::Labels}},
            .outputs = {{"mask", "All labels", Kind::Mask}},
            .run = selectNonZero};
}

} // namespace voxcaliper
