#include "engine/detections/shown.h"

#include "engine/detections/images.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

bool isInShares(const DetectionSet& set, const DetectedImage& image) {
    return set.format == DetectionSet::Format::Yolo || image.isSizeAssumed;
}

struct BoxPlacer {
    const DetectionSet& set;
    const DetectedImage& image;
    Vec3 scale{1, 1, 1};

    Vec3 voxelAt(const Vec3& point) const {
        return {point[0] * scale[0] - 0.5, point[1] * scale[1] - 0.5, point[2] - 0.5};
    }

    ShownBox place(const Detection& object, ShownBox::Look look, double score) const {
        ShownBox shown{look, voxelAt(object.box.low), voxelAt(object.box.low + object.box.size),
                       object.category, score};
        const DetectionList& list = std::isnan(score) ? set.truths : set.found;
        if (list.isOriented && object.hasCorners) {
            for (const auto& [x, y] : list.cornersOf(object)) {
                const Vec3 voxel = voxelAt({x, y, 0});
                shown.corners.push_back({voxel[0], voxel[1]});
            }
        } else if (object.mask && look != ShownBox::Look::Suppressed) {
            kernels::Outline rings = kernels::outlineOf(*object.mask, image.frame()[1]);
            shown.outline = std::move(rings.outer);
            shown.outline.insert(shown.outline.end(), rings.holes.begin(), rings.holes.end());
            for (kernels::Point& point : shown.outline | std::views::join) {
                const Vec3 voxel = voxelAt({point[0], point[1], 0});
                point = {voxel[0], voxel[1]};
            }
        }
        return shown;
    }
};

ShownBox::Look lookOf(const Review& review, std::int32_t place) {
    if (!review.selection->isKept(place)) {
        return ShownBox::Look::Suppressed;
    }
    if (!review.evaluation) {
        return ShownBox::Look::Unjudged;
    }
    const Verdict verdict = review.evaluation->ofFound[place];
    return verdict == Verdict::Hit          ? ShownBox::Look::Hit
           : verdict == Verdict::FalseAlarm ? ShownBox::Look::FalseAlarm
                                            : ShownBox::Look::Ignored;
}

/// Kept ones before suppressed ones, and the best first.
std::vector<std::int32_t> placesToShow(const Review& review, std::size_t image) {
    const Selection& selection = *review.selection;
    std::vector<std::int32_t> places;
    for (const Detection& own : review.set().found.of(image)) {
        const std::int32_t place = review.set().found.placeOf(own);
        if (selection.isKept(place) || (review.showsSuppressed && selection.fates[place] >= 0)) {
            places.push_back(place);
        }
    }
    std::ranges::sort(places, std::bind_front(&Selection::outranks, &selection));
    std::ranges::stable_partition(places, std::bind_front(&Selection::isKept, &selection));
    return places;
}

std::vector<std::string> mismatchesOf(const DetectionSet& set, const DetectedImage& image,
                                      const Size3& size) {
    if (!image.part.empty()) {
        return {fmt::format("The boxes belong to {}, but are drawn over the file's first image.",
                            image.part)};
    }
    if (set.isVolume != (size[2] > 1)) {
        return {set.isVolume ? "The boxes are 3D, but the image is 2D."
                             : "The boxes are 2D, so they are drawn in the volume's first slice."};
    }
    if (!isInShares(set, image) && image.size[0] > 0 && image.size != size) {
        return {fmt::format("The boxes are for an image of {} x {}, and this one is {} x {}.",
                            image.size[0], image.size[1], size[0], size[1])};
    }
    return {};
}

} // namespace

ShownBoxes boxesOver(const Review& review, const Item& item, const Size3& size) {
    constexpr std::size_t mostShown = 2000;
    const DetectionSet& set = review.set();
    const std::optional<std::size_t> image = imageOf(set, item);
    if (!image) {
        return {};
    }
    BoxPlacer placer{set, set.images[*image]};
    for (int axis = 0; axis < 2 && isInShares(set, placer.image); ++axis) {
        const Index given = placer.image.size[axis];
        placer.scale[axis] =
            given > 0 ? static_cast<double>(size[axis]) / static_cast<double>(given) : 1;
    }
    ShownBoxes shown{.notices = mismatchesOf(set, placer.image, size)};
    const std::vector<std::int32_t> places = placesToShow(review, *image);
    for (const std::int32_t place : places | std::views::take(mostShown)) {
        ShownBox& box = shown.boxes.emplace_back(placer.place(
            set.found.all[place], lookOf(review, place), review.selection->scoreOf(place)));
        if (box.look == ShownBox::Look::Suppressed) {
            const DetectedBox& winner = set.found.all[review.selection->fates[place]].box;
            box.suppressor = placer.voxelAt(winner.low + winner.size * 0.5);
        }
    }
    std::size_t unmatched = 0;
    for (const Detection& truth : set.truths.of(*image)) {
        if (review.evaluation &&
            review.evaluation->ofTruths[set.truths.placeOf(truth)] != Verdict::Hit &&
            ++unmatched <= mostShown) {
            shown.boxes.push_back(placer.place(
                truth, truth.isCrowd ? ShownBox::Look::Ignored : ShownBox::Look::Miss, NAN));
        }
    }
    if (std::max(places.size(), unmatched) > mostShown) {
        shown.notices.emplace_back("Only 2,000 detections and 2,000 misses are drawn on an image. "
                                   "The numbers include all of them.");
    }
    std::ranges::stable_sort(shown.boxes, {}, &ShownBox::look);
    return shown;
}

} // namespace voxcaliper
