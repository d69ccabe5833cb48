#pragma once

#include "kernels/labels/measure.h"

#include <span>

namespace voxcaliper::kernels {

/// A value's grey level is (value - low) * times / over, rounded down, and at most count - 1.
struct GreyLevels {
    double low = 0;
    double times = 1;
    double over = 1;
    int count = 0;
};

constexpr int mostGreyLevels = 256;

/// For each label from 1, calls `use(label, counts)` on some CPU thread. The counts are a square
/// matrix for each of the 4 or 13 directions: how often a voxel of one level has a neighbour of the
/// other that way, in the same object. `levels` starts at label 0.
void forCooccurrences(const Device& device, const LabelMap& map, const Pixels& pixels,
                      const std::vector<GreyLevels>& levels,
                      const std::function<void(Label, std::span<const std::uint32_t>)>& use);

} // namespace voxcaliper::kernels
