#pragma once

#include "engine/io/image_file.h"

/// Errors here give the cause alone; `readImage` adds the path.
namespace voxcaliper::io {

bool hasDicomSignature(const std::filesystem::path& path);

Loaded readDicomFile(const std::filesystem::path& path);

/// Stacks one series from the folder's tree along the slice normal. Other files are skipped.
/// Slices that do not form an even, upright grid are refused.
Loaded readDicomFolder(const std::filesystem::path& folder, std::optional<int> series,
                       const Device& device);

} // namespace voxcaliper::io
