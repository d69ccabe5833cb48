#pragma once

#include "kernels/labels/measure.h"

/// Each gives an entry for every label from 0 on, with the same bits on both back ends.
namespace voxcaliper::kernels {

using Matrix3 = std::array<Vec3, 3>;

/// Of the voxels' centres, in voxels. It divides by their number.
std::vector<Matrix3> covariancesOf(const Device& device, const LabelMap& map);

/// Of the voxels where both images are finite.
struct Colocalisation {
    double pearson;
    /// Manders' coefficients: the share of each image's sum that lies where the other is above its
    /// level.
    std::array<double, 2> shares;
};

std::vector<Colocalisation> colocalisationsOf(const Device& device, const LabelMap& map,
                                              const std::array<Pixels, 2>& images,
                                              const std::array<double, 2>& levels);

} // namespace voxcaliper::kernels
