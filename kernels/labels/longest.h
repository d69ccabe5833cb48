#pragma once

#include "kernels/labels/measure.h"

namespace voxcaliper::kernels {

/// The greatest distance between two of the points; 0 for fewer than two.
double farthestApart(std::vector<Vec3> points);

/// Likewise between the voxel centres of each label, with an entry for each of their extents.
std::vector<double> longestDiametersOf(const Device& device, const Label* labels, const Size3& size,
                                       const Vec3& spacing, const std::vector<Extent>& extents);

} // namespace voxcaliper::kernels
