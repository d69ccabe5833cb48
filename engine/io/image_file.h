#pragma once

#include "engine/image.h"

#include <filesystem>

namespace voxcaliper::io {

struct ReadOptions {
    int time = 0;
    /// Which series of a DICOM folder, largest first. When absent, several are refused with a list.
    std::optional<int> series;

    bool operator==(const ReadOptions&) const = default;
};

struct Loaded {
    Image image;
    std::vector<std::string> notices;
};

/// Reads a file or a DICOM folder into host memory. `device` is the CPU, watched for progress.
/// Throws Error with one sentence that names the file and the cause.
Loaded readImage(const std::filesystem::path& path, const ReadOptions& options = {},
                 const Device& device = {});

/// Writes in the format that the ending names, and returns notices of what that format loses.
/// An existing file is replaced only once the new one has been read back whole.
/// Throws Error with one sentence that names the file and the cause.
std::vector<std::string> writeImage(const std::filesystem::path& path, const Image& image,
                                    const Device& device = {});

/// Throws what `writeImage` would for the ending or the folder, before any work is spent.
void checkWritable(const std::filesystem::path& path);

} // namespace voxcaliper::io
