#pragma once

#include "kernels/labels/measure.h"

namespace voxcaliper::kernels {

struct SharedVoxels {
    Label first;
    Label second;
    Index voxels;
};

/// Of each two labels that have any, in the order of the first and then the second. Both maps have
/// one size.
std::vector<SharedVoxels> overlapsOf(const Device& device, const LabelMap& first,
                                     const LabelMap& second);

} // namespace voxcaliper::kernels
