#pragma once

#include "engine/data/model.h"
#include "kernels/stars/stars.h"

namespace voxcaliper {

/// Throws Error, with the cause, for a model of another kind, or one whose parts do not fit.
kernels::StarModel starModelOf(const Model& model);

Model builtInNucleiModel();
const kernels::StarModel& builtInStarModel();

} // namespace voxcaliper
