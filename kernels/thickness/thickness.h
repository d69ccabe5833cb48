#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

/// Local thickness (Hildebrand and Rueegsegger, 1997): at each voxel of the mask, or with `invert`
/// of its background, the diameter of the largest sphere that holds it and no centre of a voxel of
/// the other kind. It is 0 elsewhere, and infinite where there is no other kind. Both back ends
/// give the same bits. Where the mask is part of a larger one, `whole` is that one's size.
void localThickness(const Device& device, const std::uint8_t* mask, const Size3& size,
                    const Vec3& spacing, bool invert, float* thickness, const Size3& whole = {});

} // namespace voxcaliper::kernels
