#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace voxcaliper::io {

/// Files whose names differ only in their numbers, by those numbers.
struct NumberedFiles {
    /// With # for each number. It is their series' id.
    std::string pattern;
    std::multimap<std::vector<double>, std::filesystem::path> files;
};

/// Largest first. A file that no other is named like is a stray.
std::vector<NumberedFiles> findNumberedFiles(const std::filesystem::path& folder);

/// Reads the first to tell; false where that fails.
bool areVolumes(const NumberedFiles& group);

inline bool namesSlices(const std::string& seriesId) {
    return seriesId.find('#') != std::string::npos;
}

} // namespace voxcaliper::io
