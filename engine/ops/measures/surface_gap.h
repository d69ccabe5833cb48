#pragma once

#include "engine/ops/common.h"

namespace voxcaliper {

/// The least distance from the target's smooth surface to the zone's, negative outside the zone.
/// Both are volumes, on grids of their own. `near` marks the target's voxels that are looked at,
/// and the zone's surface is within `reach` of one. Where an image's border cuts a mask there is no
/// surface, unless the masks end there. NaN where no surface is left.
double leastSurfaceGap(const Device& device, const Image& target, const Image& near,
                       const Image& zone, double reach, bool masksEnd);

} // namespace voxcaliper
