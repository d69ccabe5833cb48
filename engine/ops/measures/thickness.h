#pragma once

#include "engine/ops/common.h"
#include "kernels/labels/measure.h"

namespace voxcaliper {

/// Of the mask, or with `ofGaps` of its background.
Image thicknessMapOf(const Device& device, const Image& mask, bool ofGaps);

struct ThicknessSummary {
    kernels::Spread spread;
    /// The share of the voxels that are nearer to the image's edge than they are thick, so that
    /// their spheres may reach past it.
    double nearBorder;
};

/// Over the voxels of a mask where the map is not 0.
ThicknessSummary thicknessIn(const Device& device, const Image& map, const Image& mask);

} // namespace voxcaliper
