#pragma once

#include "kernels/labels/labels.h"

#include <span>

/// Splits a landscape of heights above 0 at its valleys. Voxels touch across corners too, and of
/// two that are equally high, the one with the lower index counts as higher. So both back ends and
/// every run give the same labels.
namespace voxcaliper::kernels {

/// The voxels whose steepest ascent ends at one peak.
struct Basin {
    /// How far its peak stands above the highest pass to a higher one; infinite where there is
    /// none.
    float prominence;
    /// The basin across that pass.
    Label spill;
};

/// Numbers the basins in the order of their peaks, and describes them from 0, which is a blank.
std::vector<Basin> findBasins(const Device& device, const float* heights, const Size3& size,
                              const Vec3& spacing, Label* basins);

/// Each basin's object, numbered in the order of the peaks that stand out by at least `prominence`
/// and by more than 0. Any other basin goes with the one across its pass.
std::vector<Label> floodBasins(std::span<const Basin> basins, double prominence);

} // namespace voxcaliper::kernels
