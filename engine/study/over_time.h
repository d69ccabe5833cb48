#pragma once

#include "engine/data/table.h"
#include "engine/graph/evaluator.h"
#include "engine/io/image_file.h"

namespace voxcaliper {

/// The tables that `make` gives at each time point, one below the other, after
/// the columns `time`, from 0, and `status`. One that fails is a row with the cause as its status.
/// Throws Error where all do.
Table tableOverTime(Evaluator& evaluator, const std::function<Table(Evaluator&)>& make);

/// The images that `make` gives at each time point. They need the evaluator.
io::Frames framesOverTime(Evaluator& evaluator, const std::function<Image(Evaluator&)>& make);

/// The current item's numbers as one row, and then the lengths and levels that gave them.
Table numberTable(Evaluator& evaluator);

} // namespace voxcaliper
