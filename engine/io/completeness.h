#pragma once

#include "kernels/runtime/grid.h"

#include <filesystem>

/// Checks for formats whose ITK readers fill a cut-off file with zeros, or hang on it.
namespace voxcaliper::io {

/// Whether the file, unpacked if it is gzipped, is sound and at least this long.
bool holdsBytes(const std::filesystem::path& path, Index bytes);

/// Whether the end-of-image marker follows the picture's data.
bool isWholeJpeg(const std::filesystem::path& path);

/// Whether compressed pixel data stops before its closing item.
bool isCutOffDicom(const std::filesystem::path& path);

} // namespace voxcaliper::io
