#pragma once

#include "app/cli/work.h"
#include "engine/data/table.h"
#include "engine/detections/review.h"

namespace voxcaliper::cli {

/// Under the task's steps, and with no items.
Document documentOfDetections(const DetectionFiles& files);

/// For `run`: writes the kept detections and the tables, and adds the one row of the summary.
Report writeReview(Work& work, const std::filesystem::path& folder, Table& summary);

} // namespace voxcaliper::cli
