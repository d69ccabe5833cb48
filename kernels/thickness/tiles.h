#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels::spheres {

struct Grid;
struct Sphere;

/// Raises each voxel that one of the spheres wins to that one's diameter. There are 1 to 2^31 - 1.
void paintByTiles(const Device& device, const Grid& grid, const Sphere* spheres, Index count,
                  float* thickness);

} // namespace voxcaliper::kernels::spheres
