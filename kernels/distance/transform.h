#pragma once

#include "kernels/distance/distance.h"
#include "kernels/distance/weights.h"

namespace voxcaliper::kernels::distance {

/// One unsigned transform. A signed one is two of these into the same outputs.
struct Transform {
    const std::uint8_t* mask;
    Size3 size;
    Weights weights;
    /// Whether sites are the non-zero voxels instead of the zero ones.
    bool sitesAreSet;
    DistanceOutputs outputs;
    float sign = 1;
    /// Whether the outputs at sites keep what they hold.
    bool leavesSitesAlone = false;
};

void transformOnCpu(const Device& device, const Transform& transform);
void transformOnCuda(const Device& device, const Transform& transform);

} // namespace voxcaliper::kernels::distance
