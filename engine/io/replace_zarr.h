#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace voxcaliper::io {

/// As `replaceFile`, for a Zarr's folder. What a killed run has left of the hidden one is removed
/// by the next that writes to this path.
void replaceZarr(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& write);

/// Only a Zarr or an empty folder is ever replaced.
void checkReplaceableZarr(const std::filesystem::path& path);

/// Whether writing there would replace one of the files. A Zarr takes all that lies in it along.
bool wouldReplace(const std::filesystem::path& output,
                  const std::vector<std::filesystem::path>& files);

} // namespace voxcaliper::io
