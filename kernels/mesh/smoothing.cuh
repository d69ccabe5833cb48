#pragma once

#include "kernels/mesh/net.cuh"

namespace voxcaliper::kernels::net {

/// Along the three axes, in voxels. The fourth is unused.
using Shift = Pack<float, 4>;

/// For each face, the Shift from its centre to a smooth surface, however far that is.
Buffer shiftsOf(const Device& device, const Net& net, const Vec3& spacing);

} // namespace voxcaliper::kernels::net
