#pragma once

#include "engine/io/readers.h"
#include "engine/io/voxels.h"

namespace voxcaliper::io {

constexpr std::string_view exifMark{"Exif\0\0", 6};

/// Before its palette is looked up and it is turned upright.
struct StoredPicture {
    /// With stand-ins for channels.
    Image image;
    Palette palette;
    /// Empty, or from `exifMark` on.
    std::string exif;
    /// Reads the channels, and any EXIF block that follows them.
    std::function<void(StoredPicture&)> decode;
    bool hasLateExif = false;
};

StoredPicture openPng(const Request& request);

/// Throws Error for a size that is past a limit, or that the file is too short to hold.
void checkPictureSize(const Size3& size, const std::filesystem::path& path,
                      Index mostPixelsPerByte);

} // namespace voxcaliper::io
