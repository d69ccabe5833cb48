#pragma once

#include "engine/annotations/shape.h"
#include "kernels/runtime/voxel_box.h"

/// Between masks as runs, and arrays on the host that hold a value for each voxel of a box. `size`
/// is always the whole image's.
namespace voxcaliper {

/// Calls `visit(x, top, end, z)` for each part of a column.
template <class Visit>
void forEachSpan(const Slices& mask, const Size3& size, const Visit& visit) {
    for (const auto& slice : mask) {
        kernels::forEachSpan(*slice.second, size[1], [&](Index x, Index top, Index end) {
            visit(x, top, end, slice.first);
        });
    }
}

VoxelBox boundsOf(const Slices& mask, const Size3& size);
std::vector<Voxel> voxelListOf(const Slices& mask, const Size3& size);

/// Of 0 and 1. The box must hold the mask.
std::vector<std::uint8_t> denseOf(const Slices& mask, const Size3& size, const VoxelBox& box);

/// The voxels of each label from 1 to `count`, for bytes or kernels::Label.
template <class T>
std::vector<Slices> slicesOfLabels(const T* labels, const VoxelBox& box, const Size3& size,
                                   std::size_t count, const Device& cpu);

/// Those of the mask that pass the test, which several threads call.
Slices voxelsWhere(const Slices& mask, const Size3& size, const Device& cpu,
                   const std::function<bool(const Voxel&)>& passes);

} // namespace voxcaliper
