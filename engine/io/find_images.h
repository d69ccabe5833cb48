#pragma once

#include "engine/io/formats.h"
#include "engine/io/image_file.h"

namespace voxcaliper::io {

struct FoundImage {
    std::filesystem::path path;
    ReadOptions options;
};

/// Each image file and DICOM series in a folder and below it, in the order of their paths, where
/// numbers count by their value. It skips what is hidden or `isLeftOut`. Numbered files of the
/// format `stacked`, if one is given, are the slices of a series.
std::vector<FoundImage>
findImages(const std::filesystem::path& folder,
           const std::function<bool(const std::filesystem::path&)>& isLeftOut,
           const Format* stacked, const Device& device);

} // namespace voxcaliper::io
