#include "engine/ops/masks/select.h"

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/masks/reading.h"
#include "engine/ops/common.h"
#include "kernels/combine/combine.h"
#include "kernels/runtime/error.h"
#include "kernels/threshold/threshold.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace selecting {
namespace {

LabelReading readingOf(const Context& context, const std::string& port = "labels") {
    const Image& image = context.image(port);
    if (image.content == Content::Labels && !image.isAsStored) {
        return {image};
    }
    if (image.channels.size() > (image.hasAlpha ? 2 : 1) && image.content != Content::Colour &&
        !image.segmentation) {
        throw Error(fmt::format("The image has {} channels, and any of them could be the mask. "
                                "Choose the one to measure (--channel).",
                                image.channels.size()));
    }
    const Values made = context.remember("reading of " + port, [&]() -> Values {
        const LabelReading reading = readAsLabels(context.device.share(0, 0), image);
        // The image stands apart too, so that the cache counts its voxels.
        return {Handle::of(reading), reading.labels};
    });
    return *heldIn<LabelReading>(made.front());
}

/// A palette's label is its index, whichever of them is the background.
LabelReading readingForOneLabel(const Context& context) {
    const Image& image = context.image("labels");
    const bool isTyped = !context.params.at("label").isAutomatic;
    return image.paletteIndices && isTyped ? LabelReading{asLabels(image)} : readingOf(context);
}

void tell(Context& context, const LabelReading& reading) {
    if (const std::string notice = reading.notice(); !notice.empty()) {
        context.notices.push_back(notice);
    }
}

/// The first with this name or label; null when there is none.
const Segment* segmentFor(const Image& image, const ParamValue& wanted) {
    for (std::size_t i = 0; image.segmentation && i < image.segmentation->segments.size(); ++i) {
        const Segment& segment = image.segmentation->segments[i];
        if (wanted == ParamValue(segment.name) ||
            wanted == ParamValue(static_cast<double>(segment.label))) {
            return &segment;
        }
    }
    return nullptr;
}

Suggestion firstLabel(const Context& context) {
    const Device& device = context.device;
    const Image image = readingForOneLabel(context).labels;
    const kernels::Statistics labels =
        image.channels.front()->statisticsWithin(device, {1, kernels::finiteValues.high});
    Suggestion first{1, {0, 1}, 1};
    if (labels.count > 0) {
        first = {std::ceil(labels.minimum), {0, std::ceil(labels.maximum)}, 1};
    }
    for (std::size_t i = 0; image.segmentation && i < image.segmentation->segments.size(); ++i) {
        // Layers may use the same label, which then means the first.
        if (const Segment& segment = image.segmentation->segments[i]; !segment.name.empty()) {
            const ParamValue number = static_cast<double>(segment.label);
            first.segments.emplace_back(
                segment.name, segmentFor(image, number) == &segment ? number : segment.name);
        }
    }
    return first;
}

const Param label{.key = "label",
                  .label = "Label",
                  .kind = ParamKind::Segment,
                  .help = "Choose the label, or the named segment, to measure.",
                  .suggest = firstLabel};

const Param orOnly{
    .key = "or-only",
    .label = "Accept any single label",
    .kind = ParamKind::Flag,
    .help = "If the image has only one label, that label is used whatever its value or name.",
    .isAdvanced = true};

Values selectNonZero(Context& context) {
    return {maskOfAllLabels(context.device, readLabels(context, "labels"))};
}

Values selectLabel(Context& context) {
    const LabelReading reading = readingForOneLabel(context);
    if (context.params.contains(orOnly.key) && context.flag(orOnly) &&
        !holdsSeveralLabels(context.device, readingOf(context).labels)) {
        return selectNonZero(context);
    }
    const bool isSoft = reading.form == LabelReading::Soft;
    if (const auto* value = std::get_if<double>(&context.valueOf(label));
        isSoft && value != nullptr && (*value == 1 || *value == reading.fullScale)) {
        return selectNonZero(context);
    }
    const Image image = isSoft ? asScalar(context.device, context.image("labels")) : reading.labels;
    if (!isSoft) {
        tell(context, reading);
    }
    const Segment* segment = segmentFor(image, context.valueOf(label));
    if (const auto* name = std::get_if<std::string>(&context.valueOf(label)); name && !segment) {
        const auto& named = context.params.at(label.key).suggestion.segments;
        throw Error(fmt::format(
            "There is no segment \"{}\"; the segments are: {}.", *name,
            named.empty() ? "none" : listed(named, [](const auto& each) { return each.first; })));
    }
    if (segment != nullptr && std::holds_alternative<double>(context.valueOf(label)) &&
        std::ranges::count(image.segmentation->segments, segment->label, &Segment::label) > 1) {
        context.notices.push_back(fmt::format("Several segments have the label {}, and \"{}\" is "
                                              "selected. Choose another one by its name.",
                                              segment->label, segment->name));
    }
    const double wanted = segment ? static_cast<double>(segment->label) : context.number(label);
    return {voxelByVoxel<std::uint8_t>(
        context.device, {channelOf(image, segment ? segment->layer : 0)}, Content::Mask,
        [wanted](const Device& own, const auto& images, auto* mask) {
            kernels::markEqual(own, images[0].pixels(own), wanted, mask);
        })};
}

} // namespace
} // namespace selecting

Image readLabels(Context& context, const std::string& port) {
    using namespace selecting;
    const LabelReading reading = readingOf(context, port);
    if (reading.form == LabelReading::Unclear) {
        throw Error("The image is neither a mask nor labels on a background of zero, so it is not "
                    "clear where the mask ends. Make the mask with a threshold (--threshold T, "
                    "where 0 takes every positive voxel).");
    }
    tell(context, reading);
    return reading.labels;
}

Image labelsIn(const Context& context) {
    return selecting::readingForOneLabel(context).labels;
}

Image maskOfAllLabels(const Device& device, const Image& labels) {
    Image all;
    for (int layer = 0; layer < std::ssize(labels.channels); ++layer) {
        const Image own = voxelByVoxel<std::uint8_t>(
            device, {channelOf(labels, layer)}, Content::Mask,
            [](const Device& chosen, const auto& images, auto* mask) {
                kernels::markNonZero(chosen, images[0].pixels(chosen), mask);
            });
        all = layer == 0 ? own : combined(device, all, own, kernels::Combination::Union);
    }
    return all;
}

bool holdsSeveralLabels(const Device& device, const Image& labels) {
    const kernels::Statistics values =
        labels.channels.front()->statisticsWithin(device, {1, kernels::finiteValues.high});
    return values.minimum < values.maximum ||
           (labels.segmentation && labels.segmentation->segments.size() > 1);
}

Operation labelOperation() {
    using namespace selecting;
    return {.id = "label",
            .label = "Select label",
            .help = "Makes a mask of one label in a label map.",
            .inputs = {{"labels", "Labels", Kind::Labels, true}},
            .outputs = {{"mask", "Selected label", Kind::Mask}},
            .params = {label, orOnly},
            .run = selectLabel,
            .worksInTiles = true};
}

Operation nonZeroOperation() {
    using namespace selecting;
    return {.id = "nonzero",
            .label = "Select all labels",
            .help = "Makes a mask of every voxel that is not zero.",
            .inputs = {{"labels", "Labels", Kind::Labels, true}},
            .outputs = {{"mask", "All labels", Kind::Mask}},
            .run = selectNonZero,
            .worksInTiles = true};
}

} // namespace voxcaliper
