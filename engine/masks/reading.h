#pragma once

#include "engine/data/image.h"

/// What an image's values mean when it is given as a mask or as labels. People store those as
/// probabilities, as JPEG, in colour and with a scale, where "not zero" would be wrong.
namespace voxcaliper {

struct LabelReading {
    enum Form {
        AsStored,
        /// Whole numbers that a scale has moved a little.
        Rounded,
        /// Probabilities, or a mask that was blurred or compressed. What is over half is label 1.
        Soft,
        /// Each colour is a label, numbered as in COCO's panoptic maps: R + 256 G + 65536 B.
        Colours,
        /// A palette whose background is black, and not its first entry.
        BlackBackground,
        /// As stored, but where a mask would end is not clear.
        Unclear
    };

    Image labels;
    Form form = AsStored;
    /// Of a Soft one: the value that means "inside".
    double fullScale = 1;

    /// What was done to the values; empty for nothing.
    std::string notice() const;
};

/// Of a segmentation all layers, of colour all three, and otherwise the first channel.
LabelReading readAsLabels(const Device& device, const Image& image);

/// Labels for whole numbers in even patches on zero, Heat for probabilities, and otherwise the
/// content that a file's image has.
Content contentByValues(const Device& cpu, const Image& image);

/// Whether that made a file labels or probabilities.
inline bool isReadyMask(const Image& source) {
    return source.content == Content::Labels || source.content == Content::Heat;
}

} // namespace voxcaliper
