#pragma once

#include "engine/io/readers.h"
#include "engine/io/voxels.h"

#include <istream>

namespace voxcaliper::io {

constexpr std::string_view exifMark{"Exif\0\0", 6};

/// The bytes of a picture: the request's file, unless they were `embedded` in that.
struct PictureSource {
    Request request;
    std::shared_ptr<const std::string> embedded;

    Index bytes() const;
    /// With no buffer, so that a header costs only its own bytes.
    std::unique_ptr<std::istream> open(bool isHashed) const;
    /// Throws Error for a size that is past a limit, or that the bytes are too few to hold.
    void checkHolds(const Size3& size, Index mostPixelsPerByte) const;
};

/// Before its palette is looked up and it is turned upright.
struct StoredPicture {
    Size3 size{};
    /// Stand-ins for what `decode` gives.
    std::vector<ChannelPtr> channels;
    Palette palette;
    /// Empty, or from `exifMark` on.
    std::string exif;
    /// Gets the picture's bytes from their start.
    std::function<std::vector<ChannelPtr>(std::istream&, const Device&)> decode;
};

StoredPicture openPng(const PictureSource& source);
StoredPicture openJpeg(const PictureSource& source);
StoredPicture openBmp(const PictureSource& source);
StoredPicture openWebp(const PictureSource& source);

/// For those four formats.
Reader openPicture(FormatId format, const PictureSource& source);

/// Throws Error where the bytes end early.
void readExactly(std::istream& file, void* target, Index count);
/// Zeros where the bytes end early.
std::string nextBytes(std::istream& file, Index count);

} // namespace voxcaliper::io
