#pragma once

#include "engine/annotations/shape.h"
#include "tests/support/testing.h"

/// Between run lengths and plain voxels, one voxel at a time.
namespace voxcaliper::testing {

Slices slicesIn(const Mask& mask, const Size3& size);
Mask pixelsOf(const Slices& slices, const Size3& size);

/// Seeded noise, of a density that depends on the seed: islands, holes and touching corners.
Mask speckles(const Size3& size, unsigned seed);

/// Whether the labels are 1 to `count`, each one face-connected piece.
bool areConnectedPieces(const std::vector<std::uint32_t>& labels, const Size3& size, Index count);

} // namespace voxcaliper::testing
