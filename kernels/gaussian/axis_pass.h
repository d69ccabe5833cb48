#pragma once

#include "kernels/gaussian/gaussian.h"

namespace voxcaliper::kernels::smoothing {

/// A symmetric filter along one axis. For equal bits, every back end starts a voxel at
/// taps[0] * centre and then adds taps[k] * (before + after) for k = 1 to `radius`, in that order.
struct AxisPass {

    Pixels input;
    float* output;
    Lines lines;
    const float* taps;
    int radius;
};

/// With `alongRows`, a pass along y takes that one's output as it is made, and it is never stored.
void passOnCpu(const Device& device, const AxisPass& pass, const AxisPass* alongRows = nullptr);
void passOnCuda(const Device& device, const AxisPass& pass);

} // namespace voxcaliper::kernels::smoothing
