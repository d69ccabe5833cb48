#pragma once

#include "kernels/labels/labels.h"

namespace voxcaliper::kernels {

/// The greatest distance between two of the points; 0 for fewer than two.
double farthestApart(std::vector<Vec3> points);

/// Likewise between the voxel centres of each label from 0 to `count`, of which the first is blank.
std::vector<double> longestDiametersOf(const Device& device, const Label* labels, const Size3& size,
                                       const Vec3& spacing, Label count);

} // namespace voxcaliper::kernels
