#include "engine/scoring/set.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper {

void DetectedImage::assumeSizeIfUnknown() {
    if (size[0] == 0) {
        size = {1024, 1024, 1};
        isSizeAssumed = true;
    }
}

BoxCorners DetectionList::cornersOf(const Detection& own) const {
    if (own.hasCorners) {
        return corners[own.record];
    }
    const auto [left, top, front] = own.box.low;
    const double right = left + std::max(own.box.size[0], 0.0);
    const double bottom = top + std::max(own.box.size[1], 0.0);
    return {{{left, top}, {right, top}, {right, bottom}, {left, bottom}}};
}

void DetectionList::checkMasks(const char* kind) const {
    if (!firstMaskFault.empty()) {
        throw Error(fmt::format("The masks of the {} cannot all be read. {} Correct the file, or "
                                "use boxes instead of masks.",
                                kind, firstMaskFault));
    }
}

void inRunsOfImages(const DetectionSet& set, const Device& device,
                    const std::function<void(std::span<const std::size_t>, const Device&)>& visit) {
    const auto isCrowded = [&](std::size_t image) {
        return set.found.of(image).size() + set.truths.of(image).size() > 1000;
    };
    const Index count = std::ssize(set.images);
    const Index work = (1 + std::ssize(set.found.all) / std::max(count, Index{1})) *
                       (set.found.hasMasks ? 4000 : 200);
    std::vector<std::size_t> images(count);
    std::iota(images.begin(), images.end(), 0);
    const std::span crowded = std::ranges::stable_partition(images, std::not_fn(isCrowded));
    parallelFor(device.cpu(), count - std::ssize(crowded), work, [&](Index begin, Index end) {
        visit(std::span(images).subspan(begin, end - begin), Device());
    });
    visit(crowded, device.share(1, 1));
}

} // namespace voxcaliper
