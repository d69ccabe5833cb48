#pragma once

#include "kernels/labels/longest.h"
#include "kernels/labels/moments.h"

#include <optional>

/// The measures of labels that are never held whole, with the bits of those that are. They are sums
/// of integers, which add up over parts. Memory grows with the objects, and not with the voxels.
namespace voxcaliper::kernels {

struct LabelPart {
    /// In host memory, over `box`. The labels may have any type.
    Pixels labels;
    std::vector<Pixels> values;
    VoxelBox box;
    /// Each voxel of the image lies in the core of one part.
    VoxelBox core;
};

/// Calls the function for every part, whose box reaches so far beyond its core, within the image.
using LabelParts = std::function<void(const Device&, const Size3& halo,
                                      const std::function<void(const Device&, const LabelPart&)>&)>;

/// As `extentsOf`.
std::vector<Extent> extentsInParts(const Device& device, const LabelParts& parts, Label count);

struct MeasureRequest {
    Size3 size{};
    Vec3 spacing{};
    /// With none, surfaces and diameters are left out.
    std::vector<SurfaceStep> steps;
    /// As for `convexitiesOf`; nothing to leave those out.
    std::optional<int> hullAcross;
    bool skipsZeros = false;
    /// For `RankedValues::quantiles`.
    std::vector<double> shares;
};

struct LabelMeasures {
    Label label = 0;
    Extent extent;
    double surface = 0;
    Chord longest;
    /// In voxels.
    Matrix3 covariance{};
    Convexity convexity;
    /// By channel, and the quantiles then by share.
    std::vector<Spread> spreads;
    std::vector<double> quantiles;
};

/// Of the labels that occur, from the lowest up. Throws Error for a value that is no label.
std::vector<LabelMeasures> measureInParts(const Device& device, const LabelParts& parts,
                                          const MeasureRequest& request);

} // namespace voxcaliper::kernels
