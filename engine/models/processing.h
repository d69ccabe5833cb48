#pragma once

#include "engine/models/description.h"

#include <span>

namespace voxcaliper {

/// Each is a whole channel.
using Planes = std::vector<std::span<float>>;

/// Throws Error, with the bare cause, for a step that is not supported or does not suit them.
void process(const Processing& step, const Planes& planes);

} // namespace voxcaliper
