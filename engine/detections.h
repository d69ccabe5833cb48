#pragma once

#include "kernels/runtime/device.h"

#include <filesystem>

namespace voxcaliper {

/// A COCO results file, with a place in each list for every record.
struct Detections {
    /// As JSON, with all their keys.
    std::vector<std::string> records;
    /// Four to a record: the low corner and the high one.
    std::vector<float> corners;
    std::vector<double> scores;
    /// Numbered from 0 as they first appear: each image, and each category of each image.
    std::vector<std::int32_t> images;
    std::vector<std::int32_t> groups;
    std::vector<std::string> notices;
};

/// Throws Error, naming the first record that is at fault.
Detections parseDetections(std::string_view text);
Detections readDetections(const std::filesystem::path& path);

struct DetectionFilter {
    double maxOverlap = 0.5;
    double minScore = -std::numeric_limits<double>::infinity();
    Index mostPerImage = std::numeric_limits<Index>::max();
    bool isClassAgnostic = false;
};

/// The places of those that greedy suppression keeps, rising.
std::vector<std::int32_t> survivorsOf(const Detections& detections, const DetectionFilter& filter,
                                      const Device& device);

void writeDetections(const std::filesystem::path& path, const Detections& detections,
                     const std::vector<std::int32_t>& places);

} // namespace voxcaliper
