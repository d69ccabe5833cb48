#include "engine/detections/builder.h"

#include "engine/annotations/dataset.h"
#include "engine/io/formats.h"
#include "engine/json.h"
#include "kernels/runtime/error.h"
#include "kernels/suppress/suppress.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper::detections {

namespace {

std::string plainOf(const std::string& id) {
    return DetectedImage{id}.name();
}

std::string withoutFolders(const std::string& path) {
    return path.substr(path.find_last_of("/\\") + 1);
}

/// Names begin with a letter that no id does.
std::string nameKey(const std::string& name) {
    return '=' + name;
}

/// Suppression works in float32.
void checkFinite(const DetectedBox& box) {
    const auto fits = [](double value) { return std::abs(value) < 1e38; };
    if (!std::ranges::all_of(box.low, fits) || !std::ranges::all_of(box.size, fits)) {
        throw Error("a box that is not finite numbers");
    }
}

} // namespace

std::string idOfName(const std::string& name) {
    if (!isUtf8(name)) {
        throw Error("a name that is not in UTF-8");
    }
    return Json(name).dump();
}

void Builder::list(std::vector<DetectedImage> images, std::vector<DetectedClass> classes) {
    const auto orderOf = [](const auto& listed) {
        const bool isText = listed.id.starts_with('"');
        return std::tuple(isText, isText ? 0 : std::strtod(listed.id.c_str(), nullptr),
                          plainOf(listed.id));
    };
    std::ranges::sort(images, {}, orderOf);
    std::ranges::sort(classes, {}, orderOf);
    set_.images = std::move(images);
    set_.classes = std::move(classes);
    isListed_ = true;
    endTruth();
}

void Builder::endTruth() {
    const auto enter = [](Places& places, std::int32_t place, const std::string& id,
                          std::initializer_list<std::string> names) {
        places[id] = place;
        for (const std::string& name : names) {
            std::int32_t& known = places.try_emplace(nameKey(name), place).first->second;
            known = known == place ? place : -1;
        }
    };
    for (std::int32_t i = 0; const DetectedImage& image : set_.images) {
        const std::string name = image.name();
        enter(imagePlaces_, i++, image.id, {name, withoutFolders(name), stemOf(name)});
    }
    for (std::int32_t i = 0; const DetectedClass& own : set_.classes) {
        enter(classPlaces_, i++, own.id, {own.name});
    }
    set_.hasTruth = true;
}

std::int32_t Builder::find(const Places& places, const std::string& id) {
    // A name goes before an id of the other kind: 24 for "24", or the reverse.
    const bool isText = id.starts_with('"');
    auto found = places.find(id);
    found = found == places.end() && isText ? places.find(nameKey(plainOf(id))) : found;
    found = found == places.end() ? places.find(isText ? plainOf(id) : '"' + id + '"') : found;
    return found == places.end() ? -1 : found->second;
}

const DetectedImage* Builder::findFile(const std::string& path) const {
    const bool isFile = io::endingOf(path).format != nullptr;
    for (const std::string& name : {path, withoutFolders(path), isFile ? stemOf(path) : path}) {
        // Of two paths that differ, one must be the other's short form.
        const auto found = imagePlaces_.find(nameKey(name));
        if (found != imagePlaces_.end() && found->second >= 0 &&
            (name == path || name == set_.images[found->second].name())) {
            return &set_.images[found->second];
        }
    }
    return nullptr;
}

const DetectedImage* Builder::findImage(const std::string& id) const {
    const std::int32_t place = find(imagePlaces_, id);
    return place < 0 ? nullptr : &set_.images[place];
}

std::int32_t Builder::image(const std::string& id) {
    if (const std::int32_t place = find(imagePlaces_, id); place >= 0) {
        return place;
    }
    if (isListed_) {
        unknown_ = "image " + id;
        throw Error("an image that the truth does not list");
    }
    set_.images.push_back({id});
    return imagePlaces_[id] = static_cast<std::int32_t>(set_.images.size() - 1);
}

std::int32_t Builder::category(const std::string& id, const std::string& name) {
    constexpr Index mostClasses = 10'000;
    if (const std::int32_t place = find(classPlaces_, id); place >= 0) {
        return place;
    }
    if (isListed_) {
        unknown_ = "category " + id;
        throw Error("a category that the truth does not list");
    }
    if (std::ssize(set_.classes) == mostClasses) {
        throw Error("a class past the limit of 10,000");
    }
    set_.classes.push_back({id, !name.empty()         ? name
                                : id.starts_with('"') ? plainOf(id)
                                                      : "class " + id});
    return classPlaces_[id] = static_cast<std::int32_t>(set_.classes.size() - 1);
}

void Builder::count(const std::string& what, const std::function<std::string()>& name) {
    auto tally = std::ranges::find(tallies_, what, &Tally::what);
    if (tally == tallies_.end()) {
        tally = tallies_.insert(
            tally, {what, 0, unknown_.empty() ? name() : fmt::format("{} ({})", name(), unknown_)});
    }
    ++tally->count;
    unknown_.clear();
}

void Builder::add(Side side, const std::function<Detection()>& make,
                  const std::function<std::string()>& name) {
    const bool isTruth = side == Side::Truth;
    DetectionList& list = isTruth ? set_.truths : set_.found;
    if (std::ssize(list.all) == kernels::maxShapes) {
        throw Error("It is past the limit of 10 million boxes.");
    }
    try {
        Detection object = make();
        checkFinite(object.box);
        if (!std::isfinite(object.score)) {
            throw Error("a score that is not a finite number");
        }
        if (isTruth && object.box.isReversed()) {
            throw Error("a reversed box");
        }
        if (object.box.isReversed()) {
            count("Reversed boxes, which overlap nothing and are not evaluated", name);
        } else if (std::ranges::min(object.box.size) == 0) {
            count(fmt::format("{} with no width or height, which overlap nothing",
                              isTruth ? "True boxes" : "Boxes"),
                  name);
        }
        constexpr Index usualBytes = 250;
        set_.bytes +=
            usualBytes + (object.mask ? Index{sizeof(Index)} * std::ssize(*object.mask) : 0);
        list.hasMasks = list.hasMasks || object.mask;
        list.all.push_back(std::move(object));
    } catch (const Error& cause) {
        if (!isTruth && set_.firstFault.empty()) {
            set_.firstFault = fmt::format("Its {} has {}.", name(), cause.what());
        }
        count(fmt::format("{} left out for {}", isTruth ? "True objects" : "Detections",
                          cause.what()),
              name);
    }
}

void Builder::noteClassesWithoutTruth() {
    std::vector<bool> hasTruth(set_.classes.size());
    for (const Detection& truth : set_.truths.all) {
        hasTruth[truth.category] = true;
    }
    for (std::size_t i = 0; i < hasTruth.size(); ++i) {
        if (!hasTruth[i]) {
            count("Classes that have no true object",
                  [&] { return '"' + set_.classes[i].name + '"'; });
        }
    }
}

void Builder::fitMasks(DetectionList& list) const {
    for (Detection& object : list.all) {
        const Size3& size = set_.images[object.image].size;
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

void Builder::sort(DetectionList& list) const {
    std::ranges::sort(list.all, {}, [](const Detection& own) {
        return std::tuple(own.image, own.category, -own.score, own.record);
    });
    list.starts.assign(set_.images.size() + 1, 0);
    for (const Detection& object : list.all) {
        ++list.starts[object.image + 1];
    }
    std::partial_sum(list.starts.begin(), list.starts.end(), list.starts.begin());
}

DetectionSet Builder::finish() && {
    const std::vector<Detection>& found = set_.found.all;
    if (found.empty() && set_.firstFault.empty()) {
        set_.notices.emplace_back("The results are empty: 0 detections.");
    }
    if (set_.hasTruth && !isListed_) {
        noteClassesWithoutTruth();
    }
    for (const Tally& tally : tallies_) {
        set_.notices.push_back(
            fmt::format("{}: {}, the first being {}.", tally.what, tally.count, tally.first));
    }
    for (DetectionList* list : {&set_.found, &set_.truths}) {
        fitMasks(*list);
        sort(*list);
    }
    std::vector<std::vector<std::pair<double, std::int32_t>>> scored(set_.classes.size());
    for (const Detection& own : found) {
        scored[own.category].emplace_back(-own.score, set_.found.placeOf(own));
        set_.scores = {std::min(set_.scores.low, own.score), std::max(set_.scores.high, own.score)};
    }
    for (auto& ofClass : scored) {
        std::ranges::sort(ofClass);
        const auto places = std::views::values(ofClass);
        set_.rankings.emplace_back(places.begin(), places.end());
    }
    return std::move(set_);
}

} // namespace voxcaliper::detections
