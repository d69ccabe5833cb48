#pragma once

#include "engine/ops/common.h"

/// How a network of trabeculae is joined and aligned within a region of a volume.
namespace voxcaliper {

struct Connectedness {
    /// Of the bone in the region, as it stands.
    double euler;
    /// The region's share of the whole network's loops.
    double loops;
};

/// The bone lies within the region.
Connectedness connectednessOf(const Device& device, const Image& bone, const Image& region);

/// From the ellipsoid of the mean intercept lengths: 1 - (shortest / longest)^2. NaN where no line
/// meets a surface.
double anisotropyOf(const Device& device, const Image& mask, const Image& region);

} // namespace voxcaliper
