#pragma once

#include "kernels/runtime/device.h"

#include <optional>

/// What margins and comparisons are made of. Masks hold 0 and 1.
namespace voxcaliper::kernels {

/// The voxels with a face neighbour that is in the image and not in the mask. Returns whether the
/// image's border cuts the mask.
bool markSurface(const Device& device, const std::uint8_t* mask, const Size3& size,
                 std::uint8_t* surface);

/// Makes the distances negative outside the zone, and NaN outside the target.
void signMargins(const Device& device, const std::uint8_t* target, const std::uint8_t* zone,
                 Index count, float* distances);

/// The values at the marked voxels, rising. None of them may be NaN.
std::vector<float> sortedValues(const Device& device, const float* values,
                                const std::uint8_t* marks, Index count);

/// The first marked voxel with this value.
std::optional<Voxel> firstWith(const Device& device, const float* values, const std::uint8_t* marks,
                               const Size3& size, float value);

/// The first marked voxel that is no further than `reach` from `from`.
std::optional<Voxel> firstWithin(const Device& device, const std::uint8_t* marks, const Size3& size,
                                 const Vec3& spacing, const Voxel& from, double reach);

enum ShellLabel : std::uint8_t { Covered = 1, Uncovered = 2 };

/// Labels the voxels within `reach` of the target, but for those of the target itself that the zone
/// covers.
void markShell(const Device& device, const float* distanceToTarget, const std::uint8_t* zone,
               Index count, float reach, std::uint8_t* shell);

} // namespace voxcaliper::kernels
