#include "engine/scoring/complete.h"

#include "engine/scoring/overlap.h"
#include "kernels/runtime/order.h"
#include "kernels/runtime/parallel.h"

#include <numeric>
#include <ranges>

namespace voxcaliper::detections {

namespace {

void fitMasks(DetectionList& list, const std::vector<DetectedImage>& images) {
    for (Detection& object : list.all) {
        const Size3& size = images[object.image].size;
        if (!object.isMaskUnbounded || size[0] == 0) {
            continue;
        }
        Runs fitted;
        kernels::forEachSpan(*object.mask, maxAxisLength, [&](Index x, Index top, Index end) {
            if (x < size[0]) {
                kernels::appendRun(fitted, x * size[1] + top, x * size[1] + std::min(end, size[1]));
            }
        });
        object.mask = std::make_shared<const Runs>(std::move(fitted));
    }
}

/// For those whose file gives no area. As in COCO, a true object's is its mask's, and a detection's
/// is its box's.
void sortIntoSizes(DetectionList& list, bool isTruth, bool hasAreas) {
    for (Detection& object : list.all) {
        if (!hasAreas) {
            object.sizes = 1;
        } else if (object.sizes != 0) {
            continue;
        } else if (object.hasCorners && list.isOriented) {
            object.sizes = sizesOf(areaOf(list.cornersOf(object)));
        } else if (object.mask && isTruth) {
            object.sizes = sizesOf(static_cast<double>(kernels::areaOf(*object.mask)));
        } else {
            object.sizes = sizesOf(object.box.volume());
        }
    }
}

void rank(DetectionSet& set) {
    std::vector<std::vector<double>> scores(set.classes.size());
    set.rankings.assign(scores.size(), {});
    for (const Detection& own : set.found.all) {
        scores[own.category].push_back(-own.score);
        set.rankings[own.category].push_back(set.found.placeOf(own));
        set.scores = {std::min(set.scores.low, own.score), std::max(set.scores.high, own.score)};
    }
    parallelFor({}, std::ssize(scores),
                1 + 8 * std::ssize(set.found.all) / (std::ssize(scores) + 1),
                [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        reorder(std::span(set.rankings[i]), risingOrder(scores[i]));
                    }
                });
}

/// By class, then by falling score, then as in the file.
void sortWithinImage(std::span<Detection> objects) {
    std::vector<std::tuple<std::int32_t, double, std::int32_t, std::uint32_t>> keys;
    keys.reserve(objects.size());
    for (const Detection& own : objects) {
        keys.emplace_back(own.category, -own.score, own.record, keys.size());
    }
    std::ranges::sort(keys);
    reorder(objects, keys | std::views::elements<3>);
}

} // namespace

void arrange(DetectionList& list, std::size_t imageCount) {
    if (!std::ranges::is_sorted(list.all, {}, &Detection::image)) {
        std::ranges::sort(list.all, {}, &Detection::image);
    }
    list.starts.assign(imageCount + 1, 0);
    for (const Detection& object : list.all) {
        ++list.starts[object.image + 1];
    }
    std::partial_sum(list.starts.begin(), list.starts.end(), list.starts.begin());
    const auto images = static_cast<Index>(imageCount);
    parallelFor({}, images, 1 + 8 * std::ssize(list.all) / (images + 1),
                [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        sortWithinImage({list.all.begin() + list.starts[i],
                                         list.all.begin() + list.starts[i + 1]});
                    }
                });
}

void complete(DetectionSet& set) {
    const auto hasCorners = [](const Detection& own) { return own.hasCorners || own.isCrowd; };
    if (set.found.isOriented && std::ranges::all_of(set.truths.all, hasCorners)) {
        set.truths.isOriented = true;
    }
    if (!set.truths.all.empty() && !set.found.all.empty() &&
        set.found.isOriented != set.truths.isOriented) {
        set.notices.emplace_back("Only one of the two files has oriented boxes, so the upright "
                                 "boxes around them are compared.");
    }
    set.hasAreas = !set.isVolume && std::ranges::none_of(set.images, &DetectedImage::isSizeAssumed);
    for (DetectionList* list : {&set.found, &set.truths}) {
        fitMasks(*list, set.images);
        sortIntoSizes(*list, list == &set.truths, set.hasAreas);
        arrange(*list, set.images.size());
    }
    rank(set);
}

} // namespace voxcaliper::detections
