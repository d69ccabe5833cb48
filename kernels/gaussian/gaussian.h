#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"

namespace voxcaliper::kernels {

/// The widest Gaussian, in voxels of any axis.
constexpr double maxSigmaVoxels = 256;
/// Where a Gaussian is cut, in sigmas.
constexpr double gaussianReach = 4;

/// Smooths with a sampled Gaussian that is cut at four sigma, repeating the border voxels
/// outwards. `sigma` is in the spacing's unit. Both back ends give the same bits.
/// Throws Error when sigma is more than `maxSigmaVoxels`.
void gaussian(const Device& device, Pixels input, const Size3& size, const Vec3& spacing,
              double sigma, float* output);

inline void gaussian(const Device& device, const float* input, const Size3& size,
                     const Vec3& spacing, double sigma, float* output) {
    gaussian(device, {input, PixelType::Float32, voxelCount(size)}, size, spacing, sigma, output);
}

} // namespace voxcaliper::kernels
