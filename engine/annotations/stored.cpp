#include "engine/annotations/stored.h"

#include "engine/annotations/records.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <charconv>

namespace voxcaliper {

namespace {

void checkIdAndFields(const std::string& id, std::initializer_list<std::string_view> fields) {
    const auto parsed = [](std::string_view text) {
        try {
            return parseJson(text);
        } catch (const Error&) {
            return Json();
        }
    };
    if (!id.empty() && records::idOf(parsed(id)) != id) {
        throw Error("an id that is not the JSON of a number or of text");
    }
    for (const std::string_view text : fields) {
        if (!text.empty() && !parsed(text).is_object()) {
            throw Error("fields that are not the JSON of an object");
        }
    }
}

Shape shapeOf(const StoredObject& stored, const Size3& size) {
    Polygon polygon;
    std::ranges::transform(stored.rings, std::back_inserter(polygon), parseRing);
    kernels::checkPolygon(polygon, size);
    Slices slices;
    for (const auto& [number, counts] : stored.slices) {
        Index z = -1;
        std::from_chars(number.data(), number.data() + number.size(), z);
        if (z < 0 || z >= size[2]) {
            throw Error("a slice outside its image");
        }
        setSlice(slices, z, parseRuns(counts, size));
    }
    if (!polygon.empty() && (size[2] > 1 || !slices.empty())) {
        throw Error("a polygon in a volume, or together with a painted mask");
    }
    return polygon.empty() ? Shape(std::move(slices)) : Shape(std::move(polygon));
}

template <class Work>
auto asPartOfProject(const Work& work) {
    try {
        return work();
    } catch (const Error& cause) {
        throw Error(fmt::format("It is not a valid project: its labels have {}.", cause.what()));
    }
}

} // namespace

std::optional<StoredLabelling> storedFormOf(const Labelling& labelling) {
    if (labelling == Labelling()) {
        return std::nullopt;
    }
    StoredLabelling stored{labelling};
    std::ranges::copy(labelling.size, stored.size.begin());
    for (const Annotation& object : labelling.objects) {
        StoredObject& own = stored.objects.emplace_back(object);
        std::ranges::transform(object.shape.polygon(), std::back_inserter(own.rings), formatRing);
        for (const auto& [z, runs] : object.shape.slices()) {
            own.slices[std::to_string(z)] = formatRuns(*runs, labelling.size);
        }
    }
    return stored;
}

Labelling labellingOf(const StoredLabelling& stored, const Classes& classes) {
    return asPartOfProject([&] {
        Labelling labelling = stored.labelling;
        checkIdAndFields(labelling.id, {labelling.fields});
        std::ranges::copy(stored.size, labelling.size.begin());
        if (labelling.size != Size3() || !stored.objects.empty()) {
            records::sizeOf(stored.size[0], stored.size[1]);
            records::sizeOf(stored.size[2], 1);
        }
        for (const StoredObject& own : stored.objects) {
            Annotation& object = labelling.objects.emplace_back(own.object);
            checkIdAndFields(object.id, {object.fields, object.measures});
            if (classes.find(object.category) == nullptr) {
                throw Error("a category that is not among the classes");
            }
            object.shape = shapeOf(own, labelling.size);
        }
        return labelling;
    });
}

void checkStored(const Classes& classes) {
    asPartOfProject([&] {
        checkIdAndFields({}, {classes.fields});
        for (const Category& category : classes.categories) {
            checkIdAndFields(category.id, {category.fields});
            if (category.id.empty() || classes.find(category.id) != &category ||
                std::ranges::min(category.colour) < 0 || std::ranges::max(category.colour) > 1) {
                throw Error("a class without an id of its own, or a colour outside 0 to 1");
            }
        }
    });
}

} // namespace voxcaliper
