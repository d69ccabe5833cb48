#pragma once

#include "engine/graph/document.h"

namespace voxcaliper {

/// Two lines drawn by hand from the middle point, in voxels of the main image.
using Angle = std::array<Vec3, 3>;

/// From 0 to 180.
double degreesOf(const Angle& angle, const Geometry& grid);

std::vector<Angle> anglesOf(const Item& item);
void setAngles(Item& item, const std::vector<Angle>& angles);

Table angleTable(const Item& item, const Geometry& grid);

} // namespace voxcaliper
