#include "engine/annotations/editing.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <utility>

namespace voxcaliper {

namespace {

using kernels::Combination;

/// Returns whether any voxel is left. A polygon that does not change stays one.
bool change(Annotation& object, const Slices& voxels, Combination how, const Size3& size) {
    const Slices before = object.shape.voxels(size);
    Slices after = combined(before, voxels, how);
    if (haveSameVoxels(before, after)) {
        return true;
    }
    object.reshape(Shape(std::move(after)));
    return !object.shape.slices().empty();
}

std::optional<std::size_t> erase(std::vector<Annotation>& objects, const Stroke& stroke) {
    const Slices voxels = stroke.shape.voxels(stroke.size);
    std::vector<Annotation> left;
    for (std::size_t i = 0; i < objects.size(); ++i) {
        const bool isReached = stroke.object ? i == stroke.object : !stroke.locksOthers;
        if (!isReached || change(objects[i], voxels, Combination::Difference, stroke.size)) {
            left.push_back(objects[i]);
        }
    }
    return std::exchange(objects, left).size() == left.size() ? stroke.object : std::nullopt;
}

std::string categoryFor(Classes& classes, const std::string& wanted) {
    if (classes.find(wanted) != nullptr) {
        return wanted;
    }
    return classes.categories.empty() ? classes.idFor("object") : classes.categories.front().id;
}

} // namespace

std::optional<std::size_t> applyStroke(Segments& segments, const Stroke& stroke) {
    Labelling& labelling = segments.labelling;
    labelling.checkFits(stroke.size);
    if (stroke.erases) {
        return erase(labelling.objects, stroke);
    }
    Annotation drawn{.shape = stroke.shape};
    if (stroke.locksOthers) {
        change(drawn, voxelsOfAll(labelling, stroke.object), Combination::Difference, stroke.size);
    }
    const Slices voxels = drawn.shape.voxels(stroke.size);
    std::optional<std::size_t> own = stroke.object;
    for (std::size_t i = labelling.objects.size(); stroke.takesFromOthers && i-- > 0;) {
        if (i != stroke.object &&
            !change(labelling.objects[i], voxels, Combination::Difference, stroke.size)) {
            labelling.objects.erase(labelling.objects.begin() + static_cast<std::ptrdiff_t>(i));
            own = own > i ? own.value_or(1) - 1 : own;
        }
    }
    if (own) {
        change(labelling.objects.at(*own), voxels, Combination::Union, stroke.size);
    } else if (!voxels.empty()) {
        if (stroke.isBox && !drawn.shape.polygon().empty()) {
            drawn.reshapeAsBox(drawn.shape.polygon());
        }
        drawn.category = stroke.category ? categoryFor(segments.classes, *stroke.category)
                                         : freshCategory(segments);
        own = labelling.objects.size();
        labelling.objects.push_back(drawn);
        labelling.size = stroke.size;
    }
    return own;
}

Segments segmentsIn(const Document& document) {
    return {document.attached.get<Classes>(), document.item().attached.get<Labelling>()};
}

void setSegments(Document& document, Segments segments) {
    document.attached.change<Classes>() = std::move(segments.classes);
    document.changeItem(
        [&](Item& item) { item.attached.change<Labelling>() = segments.labelling; });
}

std::string freshCategory(Segments& segments) {
    for (int number = 1;; ++number) {
        std::string id = segments.classes.idFor(fmt::format("Segment {}", number));
        if (std::ranges::count(segments.labelling.objects, id, &Annotation::category) == 0) {
            return id;
        }
    }
}

Slices sparingWholeObjects(Slices mask, const Labelling& labelling,
                           std::optional<std::size_t> own) {
    for (std::size_t i = 0; i < labelling.objects.size(); ++i) {
        const Slices other = labelling.objects[i].shape.voxels(labelling.size);
        if (i != own && sharedVoxels(other, mask) == voxelsOf(other)) {
            mask = combined(std::move(mask), other, Combination::Difference);
        }
    }
    return mask;
}

Slices voxelsOfAll(const Labelling& labelling, std::optional<std::size_t> except) {
    Slices all;
    for (std::size_t i = 0; i < labelling.objects.size(); ++i) {
        if (i != except) {
            all = combined(std::move(all), labelling.objects[i].shape.voxels(labelling.size),
                           Combination::Union);
        }
    }
    return all;
}

std::vector<std::size_t> objectsAt(const Labelling& labelling, const Voxel& voxel) {
    std::multimap<Index, std::size_t> bySize;
    for (std::size_t i = 0; i < labelling.objects.size(); ++i) {
        const Slices own = labelling.objects[i].shape.voxels(labelling.size);
        if (kernels::holds(sliceOf(own, voxel[2]), voxel[0] * labelling.size[1] + voxel[1])) {
            bySize.emplace(voxelsOf(own), i);
        }
    }
    std::vector<std::size_t> found(bySize.size());
    std::ranges::transform(bySize, found.begin(), [](const auto& entry) { return entry.second; });
    return found;
}

void removeCategory(Document& document, const std::string& id) {
    Index uses = 0;
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        uses += std::ranges::count(document.items[i].attached.get<Labelling>().objects, id,
                                   &Annotation::category);
    }
    if (uses > 0) {
        throw Error(fmt::format(
            "That class is in use. First delete its objects ({}), or give them another class.",
            uses));
    }
    std::erase_if(document.attached.change<Classes>().categories,
                  [&](const Category& own) { return own.id == id; });
}

} // namespace voxcaliper
