#pragma once

#include "kernels/grow/grow.h"

namespace voxcaliper::kernels {

/// A box of the image, in blocks of voxels that each hold their mean.
struct Cells {
    VoxelBox box;
    /// Voxels along each side of a cell.
    Size3 block{1, 1, 1};
    Size3 size{};
    Vec3 spacing{};
    int channels = 1;
    /// Floats, one channel after the other.
    Buffer values;

    Index count() const { return voxelCount(size); }
    Index indexOf(const Voxel& voxel) const {
        return linearIndex(size,
                           {(voxel[0] - box.low[0]) / block[0], (voxel[1] - box.low[1]) / block[1],
                            (voxel[2] - box.low[2]) / block[2]});
    }
};

/// Stands for NaN. Its square and its differences are finite.
constexpr float blankCell = -1e15F;

/// As fine and as near to cubes as that many can be.
Cells cellsOf(const Device& device, const GrowInput& input, const VoxelBox& box, Index mostCells);

/// By a Gaussian of so many of the finest cells.
Buffer smoothedCells(const Device& device, const Cells& cells, double sigma);

/// The root mean square over the channels.
HOST_DEVICE float differenceOf(const float* values, Index apart, int channels,
                               const std::array<float, 3>& reference) {
    float sum = 0;
    for (int channel = 0; channel < channels; ++channel) {
        const float difference = values[channel * apart] - reference[channel];
        sum += difference * difference;
    }
    return sqrtf(sum / static_cast<float>(channels));
}

HOST_DEVICE std::array<float, 3> colourOf(const float* values, Index apart, int channels) {
    return {values[0], values[channels > 1 ? apart : 0], values[channels > 2 ? 2 * apart : 0]};
}

/// 0 for none.
inline float medianOf(std::vector<float> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? 0 : *middle;
}

/// A normal distribution's standard deviation, for each unit of its median absolute deviation.
constexpr float deviationsPerMedian = 1.48F;

} // namespace voxcaliper::kernels
