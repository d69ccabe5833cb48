#pragma once

#include "engine/graph/pipeline.h"

namespace voxcaliper {

/// Ends the error of a step that cannot work in tiles.
constexpr std::string_view cropAdvice = "Put the step Crop before it.";

/// Puts `crop` before all steps, with a box around the voxel on which any of them fits in memory.
void cropAround(Pipeline& pipeline, const Operation& crop, const Size3& size, const Voxel& middle);

} // namespace voxcaliper
