#include "engine/annotations/dataset.h"

#include "engine/data/text.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper {

Index Dataset::objectCount() const {
    Index count = 0;
    for (const LabelledImage& image : images) {
        count += std::ssize(image.labelling.objects);
    }
    return count;
}

std::vector<std::string> Rejections::notices(const std::string& kind) const {
    constexpr std::size_t mostNamed = 50;
    std::vector<std::string> all;
    all.reserve(names_.size());
    for (const auto& [cause, names] : names_) {
        all.push_back(fmt::format(
            "{} left out for {}: {}{}.", kind, cause, listed(names | std::views::take(mostNamed)),
            names.size() > mostNamed ? fmt::format(" and {} more", names.size() - mostNamed) : ""));
    }
    return all;
}

void checkIsUsable(const Dataset& dataset, const Rejections& damaged) {
    if (dataset.objectCount() == 0 && !damaged.isEmpty()) {
        throw Error("None of its objects can be read. " + damaged.notices("They would be").front());
    }
    bool hasFraction = false;
    for (const LabelledImage& image : dataset.images) {
        for (const Annotation& object : image.labelling.objects) {
            if (object.shape.polygon().empty()) {
                return;
            }
            const auto [low, high] = kernels::extentOf(object.shape.polygon());
            if (std::min(low[0], low[1]) < -0.5 || std::max(high[0], high[1]) > 1.5) {
                return;
            }
            hasFraction = hasFraction || (high[0] - low[0] < 1 && image.labelling.size[0] > 2);
        }
    }
    if (hasFraction) {
        throw Error("Its coordinates run from 0 to 1, so every object would lie in the first "
                    "pixel. Multiply them by the image's width and height.");
    }
}

std::vector<std::string> stemsOf(const Dataset& dataset) {
    std::vector<std::string> stems;
    for (std::set<std::string> seen; const LabelledImage& image : dataset.images) {
        if (!seen.insert(stems.emplace_back(stemOf(image.labelling.fileName))).second) {
            throw Error(fmt::format("Two images are named \"{}\", so one's file would overwrite "
                                    "the other's. Rename one of them, or export as COCO.",
                                    stems.back()));
        }
    }
    return stems;
}

} // namespace voxcaliper
