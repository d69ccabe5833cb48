#pragma once

#include "kernels/runtime/pixels.h"
#include "kernels/runtime/voxel_box.h"

#include <span>
#include <vector>

/// How scratch files hold a block of voxels: a bit for each that differs from the one before it in
/// its row, and then the values of those, of 32 bits through a palette. A block of one value is
/// just that value. It is read straight into a larger box, and a row needs none of the others. All
/// memory is the host's.
namespace voxcaliper::kernels {

/// The values lie over `box`, which holds the block.
void packBlock(const Pixels& values, const VoxelBox& box, const VoxelBox& block,
               std::vector<char>& packed);

/// Each of the block's values at least once, without unpacking it.
Pixels valuesInBlock(std::span<const char> packed, const VoxelBox& block, PixelType type);

/// Writes what the block shares with the box.
void unpackBlock(std::span<const char> packed, const VoxelBox& block, PixelType type, void* values,
                 const VoxelBox& box);

} // namespace voxcaliper::kernels
