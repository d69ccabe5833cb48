#include "engine/annotations/annotation.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

const Category* Classes::find(const std::string& id) const {
    const auto found = std::ranges::find(categories, id, &Category::id);
    return found == categories.end() ? nullptr : &*found;
}

std::map<std::string, const Category*> Classes::byId() const {
    std::map<std::string, const Category*> all;
    for (const Category& category : categories) {
        all.try_emplace(category.id, &category);
    }
    return all;
}

std::string Classes::idFor(const std::string& name, const std::string& wanted) {
    if (const auto known = std::ranges::find(categories, name, &Category::name);
        known != categories.end()) {
        return known->id;
    }
    std::string id = wanted;
    for (std::size_t number = categories.size() + 1; id.empty() || find(id) != nullptr; ++number) {
        id = std::to_string(number);
    }
    categories.push_back({id, name, labelColour(std::ssize(categories) + 1)});
    return id;
}

void Annotation::reshape(Shape changed) {
    shape = std::move(changed);
    isBox = false;
    measures.clear();
}

void Annotation::reshapeAsBox(const Polygon& polygon) {
    const auto rounded = [](double value) { return std::round(100 * value) / 100; };
    const auto [low, high] = kernels::extentOf(polygon);
    const auto [x, y, width, height] = std::array{
        rounded(low[0]), rounded(low[1]), rounded(high[0] - low[0]), rounded(high[1] - low[1])};
    shape = Shape(Polygon{kernels::ringAround(x, y, x + width, y + height)});
    isBox = true;
    measures = fmt::format(R"({{"area":{},"bbox":[{},{},{},{}]}})", rounded(width * height), x, y,
                           width, height);
}

void Labelling::checkFits(const Size3& imageSize) const {
    const auto text = [](const Size3& own) {
        return fmt::format("{} x {}{}", own[0], own[1],
                           own[2] > 1 ? fmt::format(" x {}", own[2]) : "");
    };
    if (!objects.empty() && size != imageSize) {
        const bool isTurned = size == Size3{imageSize[1], imageSize[0], imageSize[2]};
        throw Error(
            fmt::format("The objects were drawn on an image of {}, and this one is {}{}. Open the "
                        "image that they were drawn on.",
                        text(size), text(imageSize),
                        isTurned ? ", perhaps because the file's orientation tag rotates it" : ""));
    }
}

bool Labelling::hasOverlaps() const {
    Slices all;
    Index sum = 0;
    for (const Annotation& object : objects) {
        const Slices own = object.shape.voxels(size);
        sum += voxelsOf(own);
        all = combined(std::move(all), own, kernels::Combination::Union);
    }
    return voxelsOf(all) < sum;
}

std::vector<std::string> Labelling::names(const Classes& classes) const {
    std::map<std::string, std::pair<int, int>> totalAndSeen;
    for (const Annotation& object : objects) {
        ++totalAndSeen[object.category].first;
    }
    auto categories = classes.byId();
    std::vector<std::string> all;
    for (const Annotation& object : objects) {
        auto& [total, seen] = totalAndSeen[object.category];
        const Category* category = categories[object.category];
        all.push_back((category != nullptr ? category->name : object.category) +
                      (total > 1 ? fmt::format(" {}", ++seen) : ""));
    }
    return all;
}

std::string Classes::cacheKey() const {
    std::string key;
    for (const auto& [id, name, colour, more] : categories) {
        key += fmt::format("{:?}{:?}{},{},{},", id, name, colour[0], colour[1], colour[2]);
    }
    return key;
}

std::string Labelling::cacheKey() const {
    std::string key;
    for (const Annotation& object : objects) {
        key += fmt::format("{}:{:?}{},", object.shape.serial(), object.category, object.isHidden);
    }
    return key;
}

} // namespace voxcaliper
