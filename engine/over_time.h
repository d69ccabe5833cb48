#pragma once

#include "engine/evaluator.h"
#include "engine/table.h"

namespace voxcaliper {

/// The tables that `make` gives with every source of the item that has time points at each of them,
/// one below the other, after a column `time` that counts from 0. Throws Error, naming the time
/// point, where one fails.
Table tableOverTime(Evaluator& evaluator, const std::function<Table(Evaluator&)>& make);

/// The current item's numbers, as one row.
Table numberTable(Evaluator& evaluator);

} // namespace voxcaliper
