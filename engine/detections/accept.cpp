#include "engine/detections/accept.h"

#include "engine/detections/images.h"
#include "engine/scoring/select.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace accepting {
namespace {

Annotation objectOf(const Detection& own, const DetectionSet& set, const Size3& size) {
    const DetectedImage& image = set.images[own.image];
    const bool isInShares =
        (set.format == DetectionSet::Format::Yolo || image.isSizeAssumed) && image.size[0] > 0;
    if (own.mask && image.size == size) {
        return {.shape = Shape(slicesOf(*own.mask))};
    }
    const Vec3 high = own.box.low + own.box.size;
    kernels::Ring ring = kernels::ringAround(own.box.low[0], own.box.low[1], high[0], high[1]);
    if (set.found.isOriented && own.hasCorners) {
        std::ranges::copy(set.found.cornersOf(own), ring.begin());
    }
    for (kernels::Point& corner : ring) {
        for (int axis = 0; axis < 2; ++axis) {
            const auto length = static_cast<double>(size[axis]);
            const double at = isInShares
                                  ? corner[axis] * length / static_cast<double>(image.size[axis])
                                  : corner[axis];
            corner[axis] =
                std::clamp(at, own.hasCorners ? -length : 0, own.hasCorners ? 2 * length : length);
        }
    }
    if (!set.isVolume) {
        Annotation flat{.shape = Shape(Polygon{ring})};
        if (!own.hasCorners) {
            flat.reshapeAsBox({ring});
        }
        return flat;
    }
    Slices slices;
    const Runs runs = kernels::rasterize({ring}, size);
    const auto sliceAt = [&](double z) {
        return std::llround(std::clamp(z, 0.0, static_cast<double>(size[2])));
    };
    for (Index z = sliceAt(own.box.low[2]); z < sliceAt(high[2]); ++z) {
        setSlice(slices, z, runs);
    }
    return {.shape = Shape(std::move(slices))};
}

} // namespace
} // namespace accepting

Accepted acceptDetections(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    const Review review = reviewOf(evaluator);
    const DetectionSet& set = review.set();
    Accepted accepted{document.attached.get<Classes>()};
    std::vector<std::string> categories;
    categories.reserve(set.classes.size());
    for (const DetectedClass& own : set.classes) {
        categories.push_back(accepted.classes.idFor(own.name, own.id));
    }
    std::vector<Item> items;
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        Item& item = items.emplace_back(document.items[i]);
        const std::optional<std::size_t> image = imageOf(set, item);
        if (!image || item.attached.get<Labelling>().isHandWork()) {
            continue;
        }
        auto& labelling = item.attached.change<Labelling>();
        labelling.size = evaluator.gridOf(i).size;
        labelling.id = set.images[*image].id;
        if (set.isVolume != (labelling.size[2] > 1) || !set.images[*image].part.empty()) {
            throw Error(
                "The boxes are not of this image as a whole, so they cannot become its objects.");
        }
        for (const Detection& own : set.found.of(*image)) {
            Annotation object = review.selection->isKept(set.found.placeOf(own))
                                    ? accepting::objectOf(own, set, labelling.size)
                                    : Annotation();
            if (!object.shape.voxels(labelling.size).empty()) {
                object.category = categories.at(own.category);
                labelling.objects.push_back(object);
                ++accepted.added;
            }
        }
    }
    accepted.items = Items(std::move(items));
    return accepted;
}

} // namespace voxcaliper
