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
    /// With # for each number, and ## for that of the time. It is their series' id.
    std::string pattern;
    std::multimap<std::vector<double>, std::filesystem::path> files;
};

/// In a pattern, it says that the files' first number is a time point, and a second one a slice.
constexpr std::string_view timeMark = "##";

inline bool namesTimeLapse(const std::string& seriesId) {
    return seriesId.find(timeMark) != std::string::npos;
}

/// Largest first. A file that no other is named like is a stray. Names that count the time make a
/// time lapse, unless the series that is `wanted` is a stack.
std::vector<NumberedFiles> findNumberedFiles(const std::filesystem::path& folder,
                                             const std::string& wanted);

/// The slices of each time point, or its one file. Throws Error where time points are missing,
/// unless the answers close the gaps.
std::vector<NumberedFiles> timePointsOf(const NumberedFiles& lapse, const Answers& answers,
                                        std::vector<std::string>& notices);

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
