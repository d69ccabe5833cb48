#pragma once

#include "engine/graph/operation.h"

/// What the steps that read values share: a map has none outside its structure, and any image of
/// floats may hold NaN.
namespace voxcaliper {

/// The name of a distance map that was measured outside its mask.
constexpr const char* distanceFromMask = "Distance from the mask";

/// Whether 0 stands for a voxel that was not measured.
inline bool isMeasuredInStructure(const Image& image) {
    return image.content == Content::Measure || image.content == Content::Distance;
}

/// For the values of the input "image". It starts on "skip" where that passes the test.
inline Param zerosParam(bool (*skipsAtFirst)(const Image&)) {
    return {.key = "zeros",
            .label = "Values of 0",
            .kind = ParamKind::Choice,
            .help = "Leave them out for a thickness or distance map, where 0 is the background.",
            .initial = "count",
            .choices = {"count", "skip"},
            .choiceLabels = {"include them", "leave them out"},
            .suggestChoice = [skipsAtFirst](const Context& context) -> std::string {
                return skipsAtFirst(context.image("image")) ? "skip" : "count";
            }};
}

/// Whether a filter has voxels to leave out: NaN, or the background of a Measure. A distance falls
/// to 0 at its structure's edge, so there the zeros take part.
inline bool hasBlanks(const Device& device, const Image& image) {
    return image.content == Content::Measure || image.hasBlanksElsewhere ||
           (!isInteger(image.type()) &&
            image.channels.front()->statistics(device).count < voxelCount(image.geometry.size));
}

/// The output of a filter that keeps the meaning of the input's values.
inline Image filteredLike(const Image& input, ChannelPtr values) {
    const bool isMap = isMeasuredInStructure(input) || input.content == Content::Clearance;
    return {.geometry = input.geometry,
            .channels = {std::move(values)},
            .content = isMap ? input.content : Content::Intensity,
            .valueUnit = input.valueUnit,
            .window = input.window,
            .channelNames = isMap ? input.channelNames : std::vector<std::string>()};
}

inline Image filteredLike(const Image& input, ImageDraft<float>&& draft) {
    return filteredLike(input, std::move(draft).finish(Content::Intensity).channels.front());
}

/// With a filter that takes a weighted mean: that of the voxels that are not blank. Blank ones stay
/// so.
Image filteredAmongBlanks(const Device& device, const Image& image,
                          const std::function<void(const Device&, const float*, float*)>& filter);

/// Likewise the Gaussian mean.
Image smoothed(const Device& device, const Image& image, double width);

} // namespace voxcaliper
