#pragma once

#include "engine/scoring/set.h"

/// Folders of YOLO labels. Failures throw Error with the bare cause.
namespace voxcaliper::detections {

struct LabelFile {
    std::filesystem::path path;
    /// From the folder that was named.
    std::filesystem::path relative;
    /// That without its ending, in UTF-8: the name of its image.
    std::string name;
};

/// The one file, or those in the folder and its subfolders, in the order of their paths.
std::vector<LabelFile> labelFilesAt(const std::filesystem::path& path);

/// For each file, its place among the truth's images, or -1. One path may leave out the other's
/// first folders, since Ultralytics writes all predictions into one.
std::vector<std::int32_t> placesAmong(const std::vector<DetectedImage>& images,
                                      const std::vector<LabelFile>& files);

} // namespace voxcaliper::detections
