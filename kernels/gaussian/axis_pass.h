#pragma once

#include "kernels/gaussian/gaussian.h"

namespace voxcaliper::kernels::smoothing {

/// A symmetric filter along one axis. For equal bits, every back end starts a voxel at
/// taps[0] * centre and then adds taps[k] * (before + after) for k = 1 to `radius`, in that order.
struct AxisPass {
    const float* input;
    float* output;
    Lines lines;
    const float* taps;
    int radius;
};

void passOnCpu(const Device& device, const AxisPass& pass);
void passOnCuda(const Device& device, const AxisPass& pass);

} // namespace voxcaliper::kernels::smoothing
