#pragma once

#include "app/cli/work.h"
#include "engine/table.h"

namespace voxcaliper::cli {

/// The call's source as a detector's results, under the task's steps and with no items.
Document documentOfDetections(const Call& call);

/// For `run`: writes the kept detections and the tables, and adds the one row of the summary.
Report writeReview(Work& work, const std::filesystem::path& folder, Table& summary);

} // namespace voxcaliper::cli
