#pragma once

#include "kernels/watershed/watershed.h"

namespace voxcaliper::kernels::watershed {

/// The highest place where two basins touch.
struct Saddle {
    float height;
    Label first;
    Label second;
};

struct HigherFirst {
    HOST_DEVICE bool operator()(const Saddle& a, const Saddle& b) const {
        if (a.height != b.height) {
            return a.height > b.height;
        }
        return a.first != b.first ? a.first < b.first : a.second < b.second;
    }
};

struct Peak {
    std::uint32_t voxel;
    float height;
};

/// Numbers the basins in the order of their peaks, and returns those from 0, which is a blank. A
/// voxel outside the box counts as a peak, since a part of an image cannot tell where it leads.
std::vector<Peak> climb(const Device& device, const float* heights, const Size3& size,
                        const Vec3& spacing, const VoxelBox& climbing, Label* basins);

/// Sorted, among so many basins.
std::vector<Saddle> saddlesOf(const Device& device, const float* heights, const Label* basins,
                              const Size3& size, Index count);

/// `peaks` are the basins' heights, and the saddles are sorted.
std::vector<Basin> rankPeaks(const std::vector<float>& peaks, const std::vector<Saddle>& saddles);

} // namespace voxcaliper::kernels::watershed
