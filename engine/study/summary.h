#pragma once

#include "engine/study/run.h"

namespace voxcaliper {

/// Those on the study as a whole, and then each of the inputs' once, with where it first came up.
std::vector<std::string> noticesOf(const StudyResults& results);

/// One page, which shows the inputs' overlays from their folders.
std::string htmlReportOf(const StudyResults& results);

/// summary.csv, objects.csv and the report. None holds a time or a device, so every run gives the
/// same bytes.
void writeSummary(const std::filesystem::path& folder, const StudyResults& results);

} // namespace voxcaliper
