#pragma once

#include "kernels/labels/labels.h"

/// Each gives an entry for every label from 0 to `count`, of which the first is blank. All sums are
/// of integers, so both back ends and every run give the same bits.
namespace voxcaliper::kernels {

struct LabelMap {
    /// Of type Label, or a mask, which has the one label 1.
    Pixels labels;
    Size3 size;
    Label count;
};

struct Extent {
    Index voxels = 0;
    /// In voxels.
    Vec3 centre{};
    /// Inclusive.
    Voxel low{};
    Voxel high{};

    /// Along the axes that have more than one voxel.
    bool touchesBorder(const Size3& size) const;
};

std::vector<Extent> extentsOf(const Device& device, const LabelMap& map);

/// Surface area, or perimeter in 2D, by Crofton's formula: from how often lines in 13 directions,
/// or 4, leave the object. The image's border counts as surface.
std::vector<double> surfacesOf(const Device& device, const LabelMap& map, const Vec3& spacing);

/// Of an object's finite values; NaN where it has too few.
struct Spread {
    double mean;
    /// Divides by n - 1.
    double deviation;
    double minimum;
    double maximum;
    Index count = 0;
};

/// Values are summed to 2^-31 of each object's own range, which for 16-bit images is exact.
std::vector<Spread> spreadsOf(const Device& device, const LabelMap& map, const Pixels& values);

} // namespace voxcaliper::kernels
