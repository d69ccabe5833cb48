#include "engine/detections/images.h"

#include "engine/annotations/imports.h"
#include "engine/io/formats.h"
#include "engine/io/opened_file.h"
#include "engine/io/picture_parts.h"

#include "engine/sources/sources.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// COCO's are 000000000785 and COCO_val2014_000000000042. Empty for another kind of stem.
std::string numberIn(const std::string& stem) {
    constexpr std::size_t cocoDigits = 12;
    const std::string digits = stem.substr(stem.find_last_not_of("0123456789") + 1);
    if (digits.empty() || (digits != stem && digits.size() != cocoDigits)) {
        return {};
    }
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

Size3 sizeIfReadable(const fs::path& path, Size3 (*read)(const fs::path&)) {
    try {
        return path.empty() ? Size3() : read(path);
    } catch (const Error&) {
        return {};
    }
}

} // namespace

ImageFinder::ImageFinder(const DetectionFiles& files) {
    if (!files.images.empty()) {
        std::error_code cannotTell;
        folders_ = {fs::is_regular_file(files.images, cannotTell)
                        ? fs::absolute(files.images).parent_path()
                        : files.images};
        return;
    }
    for (const fs::path& file : {files.truth, files.results}) {
        if (file.empty()) {
            continue;
        }
        // YOLO's labels/val goes with images/val.
        fs::path twin;
        const fs::path whole = fs::absolute(file).lexically_normal();
        for (const fs::path& part : io::hasEnding(whole, ".txt") ? whole.parent_path() : whole) {
            twin /= part == "labels" ? "images" : part;
        }
        folders_.push_back(twin);
        std::ranges::copy(usualImageFolders(whole), std::back_inserter(folders_));
    }
}

const ImageFinder::Listing& ImageFinder::listingOf(const fs::path& folder) {
    const auto [known, isNew] = listings_.try_emplace(folder);
    if (std::error_code isNoFolder; isNew) {
        for (const auto& entry : fs::directory_iterator(folder, isNoFolder)) {
            const io::Format* format = io::endingOf(entry.path()).format;
            if (format == nullptr || !format->isReadable()) {
                continue;
            }
            const std::string stem = withBytesEscaped(stemOf(entry.path().filename().string()));
            for (const std::string& key : {stem, numberIn(stem)}) {
                fs::path& path = known->second[key];
                path = path.empty() ? entry.path() : std::min(path, entry.path());
            }
        }
        known->second.erase("");
    }
    return known->second;
}

fs::path ImageFinder::find(const DetectedImage& image) {
    std::string name = image.name();
    std::ranges::replace(name, '\\', '/');
    const fs::path own = name;
    for (const fs::path& folder : folders_) {
        for (const fs::path& path :
             {folder / name, folder / own.filename(), folder / withBytesRestored(name)}) {
            if (std::error_code cannotTell;
                !image.fileName.empty() && fs::is_regular_file(path, cannotTell)) {
                return path.lexically_normal();
            }
        }
        if (image.fileName.empty()) {
            const Listing& listing =
                listingOf(folder / withBytesRestored(own.parent_path().string()));
            if (const auto found = listing.find(own.filename().string()); found != listing.end()) {
                return found->second;
            }
        }
    }
    return {};
}

Size3 ImageFinder::sizeOf(const DetectedImage& image) {
    return sizeIfReadable(
        find(image), [](const fs::path& path) { return io::open(path).header().geometry.size; });
}

Size3 ImageFinder::storedSizeOf(const DetectedImage& image) {
    return sizeIfReadable(find(image), io::storedSizeOf);
}

DetectedItems itemsFor(const DetectionSet& set, const DetectionFiles& files) {
    ImageFinder finder(files);
    std::error_code cannotTell;
    const bool isOneFile = fs::is_regular_file(files.images, cannotTell);
    std::vector<Item> items;
    std::vector<std::string> missing;
    for (const DetectedImage& image : set.images) {
        // The boxes of a single image are of the one that was given, which may be a DICOM folder.
        const bool isTheOnly = set.images.size() == 1 && (isOneFile || image.name().empty());
        const fs::path path = isTheOnly ? files.images : finder.find(image);
        if (path.empty()) {
            missing.push_back(image.name());
        } else {
            items.push_back({.sources = {fileSource(path)},
                             .attached = Attachments::of(DetectedImageId{image.id})});
        }
    }
    if (set.images.empty() && !files.images.empty()) {
        const Items pictures = isOneFile ? Items() : picturesIn(files.images);
        return {pictures.size() > 0 ? pictures : Items({{{fileSource(files.images)}}})};
    }
    DetectedItems made{Items(std::move(items))};
    if (!missing.empty()) {
        made.notices.push_back(fmt::format(
            "Some images are missing: {}, the first being \"{}\". Their detections still count.",
            missing.size(), missing.front()));
    }
    return made;
}

std::optional<std::size_t> imageOf(const DetectionSet& set, const Item& item) {
    const auto own =
        std::ranges::find(set.images, item.attached.get<DetectedImageId>().id, &DetectedImage::id);
    return own == set.images.end() ? std::nullopt : std::optional(own - set.images.begin());
}

} // namespace voxcaliper
