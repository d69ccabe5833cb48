#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"

namespace voxcaliper::kernels {

/// Where the voxels of one grid lie among those of another.
struct VoxelMap {
    Vec3 first;
    /// For one voxel along x, y and z.
    std::array<Vec3, 3> steps;
};

/// Takes each output voxel from the nearest input voxel. Outside the input, integers are 0 and
/// floats NaN.
void resample(const Device& device, const Pixels& input, const Size3& size, const VoxelMap& map,
              const Size3& outputSize, PixelType outputType, void* output);

/// The largest value along an axis, in the input's type. NaN is passed over.
void projectMaximum(const Device& device, const Pixels& input, const Size3& size, int axis,
                    void* output);

} // namespace voxcaliper::kernels
