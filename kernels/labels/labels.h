#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/voxel_box.h"

/// Label maps that number their objects from 1, with 0 for the background. Masks hold 0 and 1.
/// Both back ends give the same results.
namespace voxcaliper::kernels {

using Label = std::uint32_t;

/// Throws Error, naming the limit, for an image whose voxels cannot be numbered in 32 bits.
void checkCanLabel(const Size3& size);

enum class Connectivity { Face, Full };

/// Numbers the pieces of the mask, or of its background, in the order of their first voxels.
/// Returns how many there are.
Label labelComponents(const Device& device, const std::uint8_t* mask, const Size3& size,
                      Connectivity connectivity, bool ofBackground, Label* labels);

/// For a value that is no whole number from 0 to 2^32 - 1.
Error notLabels();

/// Numbers the values that occur, and returns those from 0 on. It may throw `notLabels`.
std::vector<Label> compactLabels(const Device& device, const Pixels& pixels, const Size3& size,
                                 Label* labels);

/// Writes each voxel's entry of the table, for unsigned types or float. It may work in place.
template <class T>
void lookUp(const Device& device, const Label* labels, Index count, const std::vector<T>& table,
            T* output);

/// The labels of a few voxels, by their indices.
std::vector<Label> labelsAt(const Device& device, const Label* labels,
                            const std::vector<Index>& voxels);

/// Gives `fresh` to the voxels of `label` for which dot(normal, voxel) is above `offset`. The
/// labels are those of the box.
void cutLabel(const Device& device, Label* labels, const VoxelBox& box, Label label,
              const Vec3& normal, double offset, Label fresh);

/// Gives each voxel within `reach` of a label the value of the voxel that `nearest` names.
void spreadLabels(const Device& device, const Pixels& labels, const Size3& size,
                  const float* distance, const std::array<const std::int32_t*, 3>& nearest,
                  float reach, void* output);

} // namespace voxcaliper::kernels
