#pragma once

#include "kernels/labels/labels.h"
#include "kernels/runtime/value_range.h"
#include "kernels/runtime/voxel_box.h"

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

/// A step to another voxel, and the surface that it stands for each time that it leaves an object.
struct SurfaceStep {
    Voxel step;
    double area;
};

/// The sum of those areas, over all steps from all of an object's voxels. A step out of the image
/// leaves the object too.
std::vector<double> surfacesOf(const Device& device, const LabelMap& map,
                               const std::vector<SurfaceStep>& steps);

/// Those sums in whole units, which add up over the parts of an image.
struct SurfaceSums {
    double unit;
    std::vector<Index> sums;
};

/// Over the steps from the voxels in `core`.
SurfaceSums surfaceSumsOf(const Device& device, const LabelMap& map,
                          const std::vector<SurfaceStep>& steps, const VoxelBox& core);

/// Of an object's finite values; NaN where it has none.
std::vector<ValueRange> rangesOf(const Device& device, const LabelMap& map, const Pixels& pixels,
                                 bool skipsZeros = false);

/// Of an object's finite values; NaN where it has too few.
struct Spread {
    double mean;
    /// Divides by n - 1.
    double deviation;
    double minimum;
    double maximum;
    Index count = 0;
    double sum = 0;
};

/// Values are summed to 2^-31 of each object's own range, which for 16-bit images is exact.
std::vector<Spread> spreadsOf(const Device& device, const LabelMap& map, const Pixels& pixels,
                              bool skipsZeros = false);

} // namespace voxcaliper::kernels
