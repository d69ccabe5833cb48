#pragma once

#include "engine/ops/common.h"

/// The distances between two surfaces, with each piece of them weighted by its area (Nikolov et
/// al., 2018).
namespace voxcaliper {

struct AreaDistances {
    double hausdorff = NAN;
    double hausdorff95 = NAN;
    double mean = NAN;
    /// From each surface to the other.
    std::array<double, 2> means{NAN, NAN};
    /// The share of both that lies within the tolerance of the other.
    double dice = NAN;

    Numbers numbers(const std::string& unit) const;
};

/// Of two masks on one grid, neither of them empty. Their surfaces are closed along the image's
/// border.
AreaDistances areaDistancesOf(const Device& device, const std::array<Image, 2>& masks,
                              double tolerance);

} // namespace voxcaliper
