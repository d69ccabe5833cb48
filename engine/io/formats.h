#pragma once

#include "kernels/runtime/error.h"

#include <filesystem>
#include <string>
#include <vector>

namespace voxcaliper {
struct Image;
}

namespace voxcaliper::io {

enum class FormatId { Nrrd, Nifti, MetaImage, Tiff, Png, Jpeg, Dicom };

struct Format {
    FormatId id;
    std::string name;
    /// Those that are read and written, and those that are only read.
    std::vector<std::string> endings;
    std::vector<std::string> readOnlyEndings;
};

const std::vector<Format>& formats();

struct Ending {
    /// Null for an unknown ending.
    const Format* format = nullptr;
    /// In lower case.
    std::string text;
    bool isWritable = false;
};

Ending endingOf(const std::filesystem::path& path);

/// Throws Error where the format of a writable path cannot hold the image.
void checkFormatHolds(const std::filesystem::path& path, const Image& image);

/// `Cannot VERB "PATH": cause.`, from a cause that is a sentence of its own.
Error fileError(std::string_view verb, const std::filesystem::path& path, std::string cause);

} // namespace voxcaliper::io
