#pragma once

#include "engine/data/doubts.h"
#include "kernels/runtime/grid.h"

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

/// Each file's slice, from 0. Even steps, such as 0, 5, 10, leave no gap; any other needs an
/// answer.
std::vector<Index> placesOf(const NumberedFiles& group, const Answers& answers,
                            std::vector<std::string>& notices);

/// Opens the first to tell; false where that fails.
bool areVolumes(const NumberedFiles& group);

inline bool namesSlices(const std::string& seriesId) {
    return seriesId.find('#') != std::string::npos;
}

} // namespace voxcaliper::io
