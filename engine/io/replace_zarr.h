#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace voxcaliper::io {

/// Fills an empty folder. `left` is what a killed run had written to the same path, if it exists;
/// it may be taken from, and is removed afterwards.
using ZarrWriter =
    std::function<void(const std::filesystem::path& folder, const std::filesystem::path& left)>;

/// As `replaceFile`, for a Zarr's folder.
void replaceZarr(const std::filesystem::path& path, const ZarrWriter& write);

/// Only a Zarr or an empty folder is ever replaced.
void checkReplaceableZarr(const std::filesystem::path& path);

/// Whether writing there would replace one of the files. A Zarr takes all that lies in it along.
bool wouldReplace(const std::filesystem::path& output,
                  const std::vector<std::filesystem::path>& files);

} // namespace voxcaliper::io
