#pragma once

#include "engine/data/geometry.h"

namespace voxcaliper {

/// For each point, the distance to the nearest other one; NaN for a lone one.
std::vector<double> nearestDistances(const std::vector<Vec3>& points);

} // namespace voxcaliper
