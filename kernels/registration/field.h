#pragma once

#include "kernels/registration/matching.h"

/// Displacement fields with one vector for each block, in the voxels that were matched.
namespace voxcaliper::kernels {

using FieldParts = std::array<float*, 3>;

/// Moves the field towards the matches, which were made under it, and smooths it with a Gaussian
/// of `sigma` blocks, in turns. Blocks that say little follow their neighbours.
void relaxField(const Device& device, const BlockMatches& matches, const Vec3& sigma,
                const FieldParts& field);

/// Smooths the field where it comes near to folding, until it does so nowhere. `apart` is the
/// distance between its vectors.
void unfoldField(const Device& device, const Size3& size, const Vec3& apart,
                 const FieldParts& field);

/// By how much the volume grows at each vector, at the least of the cell corners that meet there.
void leastJacobians(const Device& device, const Size3& size, const Vec3& apart,
                    const std::array<const float*, 3>& field, float* output);

} // namespace voxcaliper::kernels
