#include "engine/detections/builder.h"

#include "engine/annotations/names.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/scoring/overlap.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/order.h"
#include "kernels/suppress/suppress.h"

#include <fmt/format.h>

#include <ranges>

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

std::string anyCaseKey(const std::string& name) {
    return '~' + classKeyOf(name);
}

void checkAnyIsUsable(const DetectionList& list, const std::string& firstFault) {
    if (list.all.empty() && !firstFault.empty()) {
        throw Error(firstFault + " None of its records can be used.");
    }
}

void storeCorners(DetectionList& list, Detection& object, const kernels::Ring& corners) {
    list.corners.resize(std::max<std::size_t>(list.corners.size(), object.record + 1));
    list.corners[object.record] = cornersAround(corners);
    object.hasCorners = true;
}

} // namespace

void checkFinite(const DetectedBox& box) {
    const auto fits = [](double value) { return std::abs(value) < 1e38; };
    if (!std::ranges::all_of(box.low, fits) || !std::ranges::all_of(box.size, fits)) {
        throw Unusable("a box that is not finite numbers");
    }
}

std::string idOfName(const std::string& name) {
    if (!isUtf8(name)) {
        throw Error("a name that is not in UTF-8; save the file as CSV UTF-8");
    }
    return Json(name).dump();
}

void Builder::list(std::vector<DetectedImage> images, std::vector<DetectedClass> classes) {
    const auto sortById = [](auto& all) {
        std::vector<std::tuple<bool, double, std::string, std::uint32_t>> keys;
        for (const auto& listed : all) {
            const bool isText = listed.id.starts_with('"');
            keys.emplace_back(isText, isText ? 0 : std::strtod(listed.id.c_str(), nullptr),
                              plainOf(listed.id), keys.size());
        }
        std::ranges::sort(keys);
        reorder(std::span(all), keys | std::views::elements<3>);
    };
    sortById(images);
    sortById(classes);
    set_.images = std::move(images);
    set_.classes = std::move(classes);
    isListed_ = true;
    enterNames();
}

void Builder::endTruth() {
    checkAnyIsUsable(set_.truths, firstFaultOfTruth_);
    if (!isListed_) {
        enterNames();
    }
    arrange(set_.truths, set_.images.size());
    const std::vector<Detection>& all = set_.truths.all;
    const std::int32_t first = all.empty() ? 0 : all.front().category;
    if (set_.classes.size() == 1 ||
        (!all.empty() && std::ranges::count(all, first, &Detection::category) == std::ssize(all))) {
        onlyTrueClass_ = first;
    }
    set_.hasTruth = true;
}

void Builder::enterNames() {
    const auto enter = [](Places& places, std::int32_t place, const std::string& id,
                          std::initializer_list<std::string> keys) {
        places[id] = place;
        for (const std::string& key : keys) {
            std::int32_t& known = places.try_emplace(key, place).first->second;
            known = known == place ? place : -1;
        }
    };
    for (std::int32_t i = 0; const DetectedImage& image : set_.images) {
        const std::string name = image.name();
        const std::string last = withoutFolders(name);
        enter(
            imagePlaces_, i++, image.id,
            {nameKey(name), nameKey(last), nameKey(image.fileName.empty() ? last : stemOf(name))});
    }
    for (std::int32_t i = 0; const DetectedClass& own : set_.classes) {
        enter(classPlaces_, i++, own.id, {nameKey(own.name), anyCaseKey(own.name)});
    }
}

std::int32_t Builder::find(const Places& places, const std::string& id) {
    // A name goes before an id of the other kind: 24 for "24", or the reverse.
    const bool isText = id.starts_with('"');
    auto found = places.find(id);
    found = found == places.end() && isText ? places.find(nameKey(plainOf(id))) : found;
    found = found == places.end() ? places.find(isText ? plainOf(id) : '"' + id + '"') : found;
    return found == places.end() ? -1 : found->second;
}

std::int32_t Builder::findCategory(const std::string& id) const {
    const std::int32_t place = find(classPlaces_, id);
    if (place >= 0 || !id.starts_with('"')) {
        return place;
    }
    const auto found = classPlaces_.find(anyCaseKey(plainOf(id)));
    return found == classPlaces_.end() ? -1 : found->second;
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
        if (set_.hasTruth && misgivings_.unknownImage.empty()) {
            misgivings_.unknownImage = id;
        }
        throw Unusable("an image that the ground truth does not list");
    }
    return newImage(id);
}

std::int32_t Builder::newImage(const std::string& id) {
    set_.images.push_back({id});
    return imagePlaces_[id] = static_cast<std::int32_t>(set_.images.size() - 1);
}

std::int32_t Builder::category(const std::string& id, const std::string& name) {
    constexpr Index mostClasses = 10'000;
    if (const std::int32_t place = findCategory(id); place >= 0) {
        return place;
    }
    if (isListed_) {
        unknown_ = "category " + id;
        return -1;
    }
    if (std::ssize(set_.classes) == mostClasses) {
        throw Error("a class past the limit of 10,000");
    }
    set_.classes.push_back({id, !name.empty()         ? name
                                : id.starts_with('"') ? plainOf(id)
                                                      : "class " + id});
    const auto place = static_cast<std::int32_t>(set_.classes.size() - 1);
    classPlaces_.emplace(anyCaseKey(set_.classes.back().name), place);
    return classPlaces_[id] = place;
}

void Builder::turn(Side side, Detection& object, const kernels::Ring& corners) {
    for (const auto& [x, y] : corners) {
        checkFinite({{x, y, 0}});
    }
    kernels::checkPolygon({corners}, DetectedImage().frame());
    DetectionList& list = side == Side::Truth ? set_.truths : set_.found;
    storeCorners(list, object, corners);
    object.box = boxAround(corners);
    list.isOriented = true;
}

void Builder::offerCorners(Detection& truth, const kernels::Ring& corners) {
    storeCorners(set_.truths, truth, corners);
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
    const char* boxes = isTruth ? "Ground-truth boxes" : "Boxes";
    if (std::ssize(list.all) == kernels::maxShapes) {
        throw Error("It has more boxes than the limit of 10 million. Split it into smaller files.");
    }
    try {
        Detection object = make();
        if (object.category < 0) {
            constexpr std::size_t mostStrays = 200;
            if (!isTruth && misgivings_.strays.size() < mostStrays) {
                misgivings_.strays.emplace_back(object, unknown_.substr(unknown_.find(' ') + 1));
            }
            throw Unusable("a category that the ground truth does not list");
        }
        checkFinite(object.box);
        if (!std::isfinite(object.score)) {
            throw Unusable("a score that is not a finite number");
        }
        if (isTruth && object.box.isReversed()) {
            throw Unusable("a reversed box");
        }
        if (object.box.isReversed()) {
            count("Reversed boxes, which overlap nothing and are not evaluated", name);
        } else if (std::ranges::min(object.box.size) == 0) {
            count(fmt::format("{} with no width or height, which overlap nothing", boxes), name);
        }
        constexpr Index usualBytes = 250;
        set_.bytes +=
            usualBytes + (object.mask ? Index{sizeof(Index)} * std::ssize(*object.mask) : 0);
        list.hasMasks = list.hasMasks || object.mask;
        list.all.push_back(std::move(object));
    } catch (const Unusable& cause) {
        if (std::string& first = isTruth ? firstFaultOfTruth_ : set_.firstFault; first.empty()) {
            first = fmt::format("Its {} has {}{}.", name(), cause.what(),
                                unknown_.empty() ? "" : " (" + unknown_ + ')');
        }
        count(fmt::format("{} left out for {}", isTruth ? "Ground-truth objects" : "Detections",
                          cause.what()),
              name);
    } catch (const Error& cause) {
        throw Error(fmt::format("Its {} has {}.", name(), cause.what()));
    }
}

void Builder::noteClassesWithoutTruth() {
    std::vector<bool> hasTruth(set_.classes.size());
    for (const Detection& truth : set_.truths.all) {
        hasTruth[truth.category] = true;
    }
    for (std::size_t i = 0; i < hasTruth.size(); ++i) {
        if (!hasTruth[i]) {
            count("Classes with no ground-truth object",
                  [&] { return '"' + set_.classes[i].name + '"'; });
        }
    }
}

DetectionSet Builder::finish(const std::function<Size3(const DetectedImage&)>& sizeOf) && {
    checkAnyIsUsable(set_.found, set_.firstFault);
    if (set_.found.all.empty()) {
        set_.notices.emplace_back("The results are empty: 0 detections.");
    }
    if (set_.hasTruth && !isListed_) {
        noteClassesWithoutTruth();
    }
    for (const Tally& tally : tallies_) {
        set_.notices.push_back(
            fmt::format("{}: {}, the first being {}.", tally.what, tally.count, tally.first));
    }
    convertShares(set_, sizeOf);
    complete(set_);
    checkAgreement(set_, misgivings_);
    return std::move(set_);
}

} // namespace voxcaliper::detections
