#pragma once

#include "kernels/runtime/grid.h"

namespace voxcaliper {

/// A voxel or a size in the narrow integers that kernels count in.
using Place = std::array<int, 3>;

HOST_DEVICE Place placeOf(const Voxel& voxel) {
    return {static_cast<int>(voxel[0]), static_cast<int>(voxel[1]), static_cast<int>(voxel[2])};
}

} // namespace voxcaliper
