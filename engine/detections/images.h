#pragma once

#include "engine/detections/review.h"

namespace voxcaliper {

/// Looks for images in the place that was named, or else in the usual ones.
class ImageFinder {
public:
    explicit ImageFinder(const DetectionFiles& files);

    /// By its file name, or else by an id that is a file's stem or number. Empty where it is
    /// missing.
    std::filesystem::path find(const DetectedImage& image);
    /// 0 where it is missing or cannot be read.
    Size3 sizeOf(const DetectedImage& image);
    /// Likewise but quicker, and perhaps with width and height swapped.
    Size3 storedSizeOf(const DetectedImage& image);

private:
    using Listing = std::map<std::string, std::filesystem::path>;

    const Listing& listingOf(const std::filesystem::path& folder);

    std::vector<std::filesystem::path> folders_;
    std::map<std::filesystem::path, Listing> listings_;
};

struct DetectedItems {
    /// One for each image that is there.
    Items items;
    /// On the others, which are evaluated all the same.
    std::vector<std::string> notices;
};

DetectedItems itemsFor(const DetectionSet& set, const DetectionFiles& files);

/// Its place among the set's images.
std::optional<std::size_t> imageOf(const DetectionSet& set, const Item& item);

} // namespace voxcaliper
