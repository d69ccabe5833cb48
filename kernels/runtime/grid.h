#pragma once

#include <array>
#include <cstdint>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__ __forceinline__
#else
#define HOST_DEVICE inline
#endif

namespace voxcaliper {

using Index = std::int64_t;
using Vec3 = std::array<double, 3>;

/// Voxels along x, y and z; x runs fastest in memory, and a 2D image has depth 1.
using Size3 = std::array<Index, 3>;
using Voxel = std::array<Index, 3>;

/// Kernels rely on a position along an axis fitting 16 bits.
constexpr Index maxAxisLength = 65536;

constexpr Index voxelCount(const Size3& size) {
    return size[0] * size[1] * size[2];
}

constexpr Index linearIndex(const Size3& size, const Voxel& voxel) {
    return (voxel[2] * size[1] + voxel[1]) * size[0] + voxel[0];
}

constexpr Voxel voxelAt(const Size3& size, Index index) {
    return {index % size[0], index / size[0] % size[1], index / (size[0] * size[1])};
}

/// Among the axes that have more than one voxel.
constexpr double finestSpacingOf(const Size3& size, const Vec3& spacing) {
    double finest = 0;
    for (int axis = 0; axis < 3; ++axis) {
        if (size[axis] > 1 && (finest == 0 || spacing[axis] < finest)) {
            finest = spacing[axis];
        }
    }
    return finest == 0 ? spacing[0] : finest;
}

constexpr Index divideRoundingUp(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

/// A volume seen as parallel lines along one axis, with neighbouring columns adjacent in memory.
struct Lines {
    Index columns;
    int length;
    Index groups;

    HOST_DEVICE Index voxel(Index group, int position, Index column) const {
        return (group * length + position) * columns + column;
    }
};

constexpr Lines linesAlong(const Size3& size, int axis) {
    const Index columns = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    return {columns, static_cast<int>(size[axis]), voxelCount(size) / (columns * size[axis])};
}

} // namespace voxcaliper
