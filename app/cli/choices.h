#pragma once

#include "app/cli/call.h"
#include "engine/graph/evaluator.h"

namespace voxcaliper::cli {

/// The window shows which time point and segment are in use; a call must name them where the first
/// may not be the one that is meant. Throws Error then, and otherwise says which was taken.
std::vector<std::string> checkChoices(Evaluator& evaluator, const Call& call);

} // namespace voxcaliper::cli
