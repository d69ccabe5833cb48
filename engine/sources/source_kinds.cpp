#include "engine/sources/source_kinds.h"

#include "engine/data/levels.h"
#include "engine/masks/colours.h"

namespace voxcaliper {

namespace source_kinds {
namespace {

bool hasSeveralLabels(const Image& labels) {
    if (labels.segmentation && labels.segmentation->segments.size() > 1) {
        return true;
    }
    const auto summary =
        (labels.isChunked() ? overviewOf({}, labels) : labels).channels.front()->summary({});
    const auto values =
        std::ranges::count_if(summary->histogram.counts, [](auto count) { return count > 0; });
    return labels.content == Content::Labels && values > (summary->statistics.minimum > 0 ? 1 : 2);
}

SourceKind::Content contentOf(Evaluator& evaluator, const Ref& role) {
    const Document& document = evaluator.document();
    Image image = evaluator.allChannels(role, document.currentItem);
    // Masks are also saved in colour. Finding that out takes a pass, which one photograph is
    // spared.
    if (image.content == Content::Colour && document.item().sources.size() > 1 &&
        !image.isChunked()) {
        image = evaluator.derive(role, document.currentItem, "colours", [&](const Device& device) {
            const bool isMask =
                (image.paletteIndices && role != mainRole) || looksLikeColourLabels(image);
            return isMask ? readAsLabels(device.cpu(), image).labels : image;
        });
    }
    if (isReadyMask(image)) {
        return hasSeveralLabels(image) ? SourceKind::SeveralLabels : SourceKind::Mask;
    }
    if (image.content == Content::Colour && !image.geometry.isVolume()) {
        return SourceKind::Photograph;
    }
    if (image.geometry.isAnatomical) {
        return SourceKind::Scan;
    }
    return image.geometry.isVolume() ? SourceKind::Stack : SourceKind::Micrograph;
}

} // namespace
} // namespace source_kinds

SourceKinds sourceKindsOf(Evaluator& evaluator) {
    SourceKinds kinds;
    for (const Source& source : evaluator.document().item().sources) {
        const Image image = evaluator.allChannels(source.role, evaluator.document().currentItem);
        kinds.push_back({source.role, source_kinds::contentOf(evaluator, source.role),
                         static_cast<int>(image.channels.size()) - (image.hasAlpha ? 1 : 0),
                         image.timepoints > 1,
                         !image.valueUnit.empty() && image.valueUnit == image.geometry.unit});
    }
    return kinds;
}

} // namespace voxcaliper
