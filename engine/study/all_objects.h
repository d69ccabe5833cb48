#pragma once

#include "engine/study/run.h"

namespace voxcaliper {

/// The headings of the columns from the inputs' names. One that is taken begins with "input_".
std::vector<std::string> fieldKeysBeside(const Manifest& manifest,
                                         const std::vector<std::string>& taken);

/// objects.csv: the rows of every input that was measured, after its name and fields. It holds one
/// row in memory at a time.
void writeAllObjects(const std::filesystem::path& folder, const StudyResults& results);

} // namespace voxcaliper
