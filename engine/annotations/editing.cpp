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

std::optional<std::size_t> applyStroke(Document& document, const Stroke& stroke) {
    std::optional<std::size_t> changed = stroke.object;
    document.changeItem([&](Item& item) {
        auto& labelling = item.attached.change<Labelling>();
        labelling.checkFits(stroke.size);
        if (stroke.erases) {
            changed = erase(labelling.objects, stroke);
            return;
        }
        Annotation drawn{.shape = stroke.shape};
        if (stroke.locksOthers) {
            change(drawn, voxelsOfAll(labelling, stroke.object), Combination::Difference,
                   stroke.size);
        }
        const Slices voxels = drawn.shape.voxels(stroke.size);
        if (stroke.object) {
            change(labelling.objects.at(*stroke.object), voxels, Combination::Union, stroke.size);
        } else if (!voxels.empty()) {
            drawn.category = categoryFor(document.attached.change<Classes>(), stroke.category);
            changed = labelling.objects.size();
            labelling.objects.push_back(drawn);
            labelling.size = stroke.size;
        }
    });
    return changed;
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
