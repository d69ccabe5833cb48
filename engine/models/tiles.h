#pragma once

#include "engine/models/network.h"
#include "engine/models/processing.h"

namespace voxcaliper {

struct Tiling {
    /// Along each axis whose length the network leaves open.
    Index side = 0;
    /// What is dropped of a tile on each side where it has a neighbour.
    Index halo = 0;
};

/// Runs a network that gives a value for each voxel, in 2D slice by slice, and returns its first
/// output's channels as floats on the host. Throws Error, with a sentence that says why, where it
/// does not fit the image.
std::vector<Buffer> runInTiles(const Network& network, ModelDescription described,
                               const Planes& planes, const Size3& size, const Tiling& tiling,
                               const Device& cpu);

} // namespace voxcaliper
