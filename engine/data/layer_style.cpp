#include "engine/data/layer_style.h"

#include "engine/data/numbers.h"

namespace voxcaliper {

namespace {

kernels::Histogram withoutPadding(const Summary& summary) {
    kernels::Histogram rest = summary.histogram;
    if (summary.isPaddedCt()) {
        for (Index bin = 0; rest.centre(bin) < Summary::lowestAir; ++bin) {
            rest.counts[bin] = 0;
        }
    }
    return rest;
}

double fractionWithin(const Summary& summary, const ValueRange& range) {
    Index count = 0;
    for (Index bin = 0; bin < std::ssize(summary.histogram.counts); ++bin) {
        const double value = summary.histogram.centre(bin);
        count += value >= range.low && value <= range.high ? summary.histogram.counts[bin] : 0;
    }
    return static_cast<double>(count) /
           static_cast<double>(std::max(summary.statistics.count, Index{1}));
}

/// Whether most of what is denser than lung is fat, muscle or organs.
bool isMostlySoftTissue(const Summary& summary) {
    constexpr double densestLung = -400;
    return fractionWithin(summary, softTissueWindow) >
           0.6 * fractionWithin(summary, {densestLung, infinity});
}

} // namespace

SegmentLook LayerStyle::lookOf(double label) const {
    const auto found = std::ranges::find(segments, label, &SegmentLook::label);
    return found == segments.end() ? SegmentLook{label} : *found;
}

void LayerStyle::setLook(const SegmentLook& look) {
    std::erase_if(segments, [&](const SegmentLook& own) { return own.label == look.label; });
    if (look != SegmentLook{look.label}) {
        segments.push_back(look);
    }
}

namespace {

void styleAsLabels(LayerStyle& style, Emphasis emphasis, bool liesOverOthers) {
    using enum Emphasis;
    style.isLabels = true;
    style.opacity = emphasis == Faint ? 0.3 : liesOverOthers || emphasis != Full ? 0.5 : 1;
    style.isOutlined = emphasis == Outline || emphasis == Mesh;
    style.volumePreset =
        emphasis == Mesh || emphasis == SlicesOnly || emphasis == Faint ? "" : surfacePreset;
    style.surfaceOpacity = style.isOutlined ? 0.2 : 1;
}

} // namespace

LayerStyle defaultStyle(const Image& image, const Summary* summary, LayerRole role,
                        std::optional<int> channel) {
    LayerStyle style;
    style.isVisible = role != LayerRole::Intermediate && image.content != Content::Coordinates;
    const bool isOverlay = role != LayerRole::MainSource && role != LayerRole::LoneSource;
    switch (image.content) {
    case Content::Labels:
    case Content::Mask:
        styleAsLabels(style, image.emphasis, isOverlay || channel > 0);
        break;
    case Content::Measure:
    case Content::Clearance:
        style.colourMap = image.content == Content::Clearance ? "Red to blue" : "Viridis";
        style.opacity = 0.85;
        style.isInterpolated = false;
        style.volumePreset = surfacePreset;
        break;
    case Content::Distance:
        style.colourMap =
            summary != nullptr && summary->statistics.minimum < 0 ? "Blue to red" : "Viridis";
        style.opacity = 0.7;
        style.hasIsoLines = true;
        break;
    case Content::Heat:
        style.colourMap = "Inferno";
        style.opacity = image.emphasis == Emphasis::Faint ? 0.5 : 0.8;
        style.volumePreset = "";
        break;
    default:
        style.volumePreset = automaticPreset;
        if (channel) {
            constexpr std::array tints{"Green", "Magenta", "Blue", "Yellow", "Cyan", "Red"};
            style.colourMap = image.channelColours.empty() ? tints.at(*channel % tints.size())
                                                           : hexOf(image.channelColours.front());
            style.isAdditive = true;
            style.isVisible = style.isVisible && *channel < std::ssize(tints);
        } else if (image.emphasis == Emphasis::Faint) {
            style.opacity = 0.5;
        } else if (role == LayerRole::OtherSource) {
            style.colourMap = "Inferno";
            style.opacity = 0.5;
            style.isLabels = image.paletteIndices != nullptr;
        } else if (image.isShownInverted) {
            style.colourMap = "Inverted grey";
        }
    }
    return style;
}

ValueRange automaticWindow(const Image& image, const Summary& summary) {
    if (image.window) {
        return *image.window;
    }
    if (image.content == Content::Colour && image.type() == PixelType::UInt8) {
        return {0, 255};
    }
    const kernels::Statistics& values = summary.statistics;
    if (values.count == 0) {
        return {0, 1};
    }
    ValueRange window{values.minimum, values.maximum};
    if (image.content == Content::Distance) {
        // A signed map has zero in the middle of its colours.
        const double reach = std::max(-window.low, window.high);
        window = {window.low < 0 ? -reach : 0, reach};
    } else if (image.content == Content::Intensity) {
        const kernels::Histogram seen = withoutPadding(summary);
        const ValueRange bulk{kernels::quantile(seen, 0.001), kernels::quantile(seen, 0.999)};
        window = bulk.high > bulk.low ? bulk : window;
    }
    return window.high > window.low ? window : ValueRange{window.low, window.low + 1};
}

bool looksLikeCt(const Image& image, const Summary& summary) {
    if (!image.valueUnit.empty() || image.content != Content::Intensity) {
        return image.valueUnit == "HU" && image.content == Content::Intensity;
    }
    // Air is a peak. A scan that was cropped to the body has none, but it has fat and bone.
    const double air = fractionWithin(summary, {Summary::lowestAir, -900});
    const bool hasAir = air > 0.02 && air > 2 * fractionWithin(summary, {-700, -500});
    const bool isBody =
        image.geometry.isAnatomical && isMostlySoftTissue(summary) &&
        fractionWithin(summary, {-150, -50}) > 0.01 &&
        fractionWithin(summary, {20, 150}) > 2 * fractionWithin(summary, {-300, -170});
    return (hasAir || isBody) && summary.statistics.maximum > 100;
}

ValueRange firstWindow(const Image& image, const Summary& summary) {
    return !image.window && looksLikeCt(image, summary) && isMostlySoftTissue(summary)
               ? softTissueWindow
               : automaticWindow(image, summary);
}

double automaticIsoInterval(const ValueRange& window) {
    constexpr double fewestLines = 4;
    return roundStepBelow(std::max(std::abs(window.low), std::abs(window.high)) / fewestLines);
}

} // namespace voxcaliper
