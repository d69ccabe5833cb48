#include "engine/detections/agreement.h"

#include "engine/data/geometry.h"
#include "engine/scoring/overlap.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper::detections {

namespace {

std::vector<Detection> surestOf(const DetectionSet& set) {
    constexpr std::size_t most = 200;
    std::vector<Detection> surest;
    for (const std::vector<std::int32_t>& ranking : set.rankings) {
        for (const std::int32_t place : ranking | std::views::take(most)) {
            surest.push_back(set.found.all[place]);
        }
    }
    std::ranges::stable_sort(surest, std::greater(), &Detection::score);
    surest.resize(std::min(surest.size(), most));
    return surest;
}

void checkImagesAgree(const DetectionSet& set, const Misgivings& misgivings) {
    std::vector<std::size_t> onlyTrue;
    std::vector<std::size_t> onlyFound;
    std::size_t shared = 0;
    for (std::size_t i = 0; i < set.images.size(); ++i) {
        const bool hasTruth = !set.truths.of(i).empty();
        const bool hasFound = !set.found.of(i).empty();
        if (hasTruth && hasFound) {
            ++shared;
        } else if (hasTruth || hasFound) {
            (hasTruth ? onlyTrue : onlyFound).push_back(i);
        }
    }
    const bool areApart = shared == 0 && onlyTrue.size() > 1 && onlyFound.size() > 1;
    if (areApart || (!misgivings.unknownImage.empty() && onlyTrue.size() > shared)) {
        throw Error(fmt::format(
            "It names its images differently from the ground truth: it has {}, and nothing for the "
            "ground truth's {}. Use the same names or ids in both files.",
            areApart ? set.images[onlyFound.front()].id : misgivings.unknownImage,
            set.images[onlyTrue.front()].id));
    }
}

/// A class that the truth lacks lies where the truth has one that was never detected.
void checkIsNoSynonym(const DetectionSet& set, const Detection& stray, const std::string& id) {
    const Detection* truth = trueObjectAt(set, stray.image, stray.box);
    if (truth != nullptr && set.rankings[truth->category].empty()) {
        throw Error(fmt::format("Its class {} is not in the ground truth, which calls such objects "
                                "\"{}\" (id {}). Use the same names or ids in both files.",
                                id, set.classes[truth->category].name,
                                set.classes[truth->category].id));
    }
}

void checkClassesAgree(const DetectionSet& set, const std::vector<Detection>& surest,
                       const Misgivings& misgivings) {
    std::vector<bool> hasTruth(set.classes.size());
    std::array<bool, 2> truthHasKind{};
    const auto kindOf = [&](const Detection& own) {
        return set.classes[own.category].id.starts_with('"') ? 1 : 0;
    };
    for (const Detection& truth : set.truths.all) {
        hasTruth[truth.category] = true;
        truthHasKind[kindOf(truth)] = true;
    }
    for (const auto& [stray, id] : misgivings.strays) {
        checkIsNoSynonym(set, stray, id);
    }
    Index balance = 0;
    for (const Detection& own : surest) {
        // One file may number the classes that the other names.
        if (!hasTruth[own.category] && !truthHasKind[kindOf(own)]) {
            checkIsNoSynonym(set, own, set.classes[own.category].id);
        }
        if (!misgivings.hasNoNames && misgivings.strays.empty()) {
            continue;
        }
        if (const Detection* truth = trueObjectAt(set, own.image, own.box)) {
            balance += truth->category == own.category ? 2 : -1;
        }
    }
    if (balance < 0) {
        throw Error(fmt::format(
            "Its classes seem to be numbered differently from the ground truth's, because most of "
            "its best detections lie on objects of another class. {}",
            misgivings.hasNoNames
                ? "Put the class names in a classes.txt or data.yaml beside the detections."
                : "Use the same class ids in both files."));
    }
}

/// COCO's box is a corner and two sides, and is often written as something else.
void checkBoxesAgree(const DetectionSet& set, const std::vector<Detection>& surest) {
    const auto hitsAs = [&](const auto& read) {
        return std::ranges::count_if(surest, [&](const Detection& own) {
            return trueObjectAt(set, own.image, read(own.box), 0.7) != nullptr;
        });
    };
    const Index needed = std::max(5 * hitsAs(std::identity()), Index{3});
    const auto refuseIf = [&](const char* form, const auto& read) {
        if (needed <= std::ssize(surest) &&
            hitsAs(read) >= std::max(needed, std::ssize(surest) / 2)) {
            throw Error(fmt::format("Its boxes match the ground truth only when they are read as "
                                    "{}. Write each COCO box as left, top, width and height.",
                                    form));
        }
    };
    refuseIf("two corners",
             [](const DetectedBox& box) { return DetectedBox{box.low, box.size - box.low}; });
    refuseIf("a centre, width and height", [](const DetectedBox& box) {
        return DetectedBox{box.low - Vec3{box.size[0] / 2, box.size[1] / 2, 0}, box.size};
    });
}

bool isInShares(const DetectionList& list) {
    const auto isInFirstPixel = [](const Detection& own) {
        return std::ranges::min(own.box.low) > -0.5 &&
               std::ranges::max(own.box.low + own.box.size) < 2;
    };
    const auto isUnderAPixel = [](const Detection& own) {
        return own.box.size[0] > 0 && own.box.size[0] < 1;
    };
    return std::ranges::all_of(list.all, isInFirstPixel) &&
           std::ranges::any_of(list.all, isUnderAPixel);
}

void scaleUp(DetectionList& list, const std::vector<DetectedImage>& images) {
    for (Detection& object : list.all) {
        const Vec3 size = asPoint(images[object.image].size);
        for (int axis = 0; axis < 2; ++axis) {
            object.box.low[axis] *= size[axis];
            object.box.size[axis] *= size[axis];
            for (int i = 0; object.hasCorners && i < 4; ++i) {
                list.corners[object.record][i][axis] *= size[axis];
            }
        }
        object.sizes = 0;
    }
}

} // namespace

const Detection* trueObjectAt(const DetectionSet& set, std::int32_t image, const DetectedBox& box,
                              double least) {
    const Detection* best = nullptr;
    if (image + 1 < std::ssize(set.truths.starts)) {
        for (const Detection& truth : set.truths.of(image)) {
            if (const double overlap = overlapOf(box, truth.box); overlap >= least) {
                least = overlap;
                best = &truth;
            }
        }
    }
    return best;
}

void checkAgreement(const DetectionSet& set, const Misgivings& misgivings) {
    if (!set.hasTruth) {
        return;
    }
    const auto isReversed = [](const Detection& own) { return own.box.isReversed(); };
    if (std::ranges::count_if(set.found.all, isReversed) >
        std::max(std::ssize(set.found.all) / 2, Index{2})) {
        throw Error("Most of its boxes have a negative width or height. Check the order of their "
                    "coordinates.");
    }
    checkImagesAgree(set, misgivings);
    const std::vector<Detection> surest = surestOf(set);
    checkClassesAgree(set, surest, misgivings);
    if (set.format == DetectionSet::Format::Coco) {
        checkBoxesAgree(set, surest);
    }
}

void convertShares(DetectionSet& set, const std::function<Size3(const DetectedImage&)>& sizeOf) {
    std::vector<DetectionList*> lists;
    bool hasPixels = false;
    for (DetectionList* list : {&set.found, &set.truths}) {
        if (isInShares(*list)) {
            lists.push_back(list);
        } else {
            hasPixels = hasPixels || !list->all.empty();
        }
    }
    const char* otherWay = set.isVolume ? "" : ", or choose the folder of the images (--images)";
    for (DetectionList* list : lists) {
        const char* whose = list == &set.found ? "detections'" : "ground truth's";
        for (const Detection& object : list->all) {
            DetectedImage& image = set.images[object.image];
            image.size = image.size[0] > 0 ? image.size : sizeOf(image);
            if (hasPixels && (image.size[0] == 0 || set.isVolume)) {
                throw Error(fmt::format("The {} coordinates run from 0 to 1, and the other file's "
                                        "are in pixels. Give both in pixels{}.",
                                        whose, otherWay));
            }
            image.assumeSizeIfUnknown();
            if (object.mask && kernels::areaOf(*object.mask) <= 1 && list->firstMaskFault.empty()) {
                list->firstMaskFault =
                    "Their polygons have coordinates from 0 to 1 instead of pixels.";
            }
        }
        if (!set.isVolume) {
            scaleUp(*list, set.images);
            set.notices.push_back(fmt::format("The {} coordinates run from 0 to 1, so they are "
                                              "read as fractions of the image's width and height.",
                                              whose));
        }
    }
}

} // namespace voxcaliper::detections
