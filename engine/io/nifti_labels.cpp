#include "engine/io/nifti_labels.h"

#include "engine/io/json.h"

#include <pugixml.hpp>

namespace voxcaliper::io {

namespace {

constexpr std::size_t namedLabelLimit = 1 << 16;

/// A table lists all that a network can find, and few of those are in one scan.
std::vector<bool> labelsOccurringIn(const Pixels& pixels) {
    std::vector<bool> occurs(namedLabelLimit);
    visitPixels(pixels, [&]<class T>(const T* values) {
        for (Index i = 0; i < pixels.count; ++i) {
            if ((i == 0 || values[i] != values[i - 1]) && values[i] > 0 &&
                static_cast<double>(values[i]) < namedLabelLimit) {
                occurs[static_cast<std::size_t>(1.0 * values[i])] = true;
            }
        }
    });
    return occurs;
}

} // namespace

void applyLabelTable(const std::string& xml, Image& image) {
    pugi::xml_document document;
    if (image.channels.size() != 1 || !isInteger(image.type()) ||
        !document.load_string(xml.c_str())) {
        return;
    }
    const pugi::xml_node table =
        document.child("CaretExtension").child("VolumeInformation").child("LabelTable");
    std::vector<bool> isWanted = labelsOccurringIn(image.pixels(Device()));
    auto named = std::make_shared<Segmentation>();
    for (const pugi::xml_node entry : table.children("Label")) {
        const unsigned label = entry.attribute("Key").as_uint();
        if (label < namedLabelLimit && isWanted[label]) {
            isWanted[label] = false;
            // TotalSegmentator's few colours repeat, so neighbours would be hard to tell apart.
            named->segments.push_back({asUtf8(entry.text().get()), labelColour(label), 0, label});
        }
    }
    if (!named->segments.empty()) {
        image.content = Content::Labels;
        image.segmentation = named;
    }
}

} // namespace voxcaliper::io
