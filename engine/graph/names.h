#pragma once

#include "engine/graph/pipeline.h"

namespace voxcaliper {

/// What stands for a step in file names and column keys: its name, with an underscore for each run
/// of punctuation. It is its id where it has no name, or another step would then be called alike.
std::string stemOf(const Pipeline& pipeline, const Step& step);

/// `steps` has the step of each number. Its label is added in brackets where the user has named the
/// step, or another number has the same label.
void labelBySteps(Numbers& numbers, const std::vector<const Step*>& steps);

} // namespace voxcaliper
