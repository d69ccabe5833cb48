#pragma once

#include "kernels/circles/field.h"
#include "kernels/runtime/any_pixel.h"

#include <span>

/// How noisy a level is, which sets every threshold of the accurate method.
namespace voxcaliper::kernels::hough {

/// Squares are counted by their exponent and first bits.
constexpr int energyShift = 20;
constexpr int energyBins = 1 << (31 - energyShift);

/// At scattered voxels, counts the smoothed image's squared gradient into the first `energyBins`,
/// and the raw image's grain into the next.
template <int D, int C>
struct SampleNoise {
    Field<D, C> smoothed;
    std::array<Pixels, C> raw;
    std::uint32_t* bins;
    /// The level's, and the voxels of it that count here.
    Size3 size;
    VoxelBox core;

    /// The square of a second difference along both x and y. White noise gives its variance, and
    /// an edge little (Immerkaer, 1996).
    HOST_DEVICE float grainAt(Index voxel) const {
        const Index row = smoothed.stride(1);
        float sum = 0;
        for (int c = 0; c < C; ++c) {
            const auto at = [&](Index i) { return static_cast<float>(valueAt(raw[c], i)); };
            const auto bend = [&](Index i) { return (at(i - 1) - at(i)) + (at(i + 1) - at(i)); };
            const float both = (bend(voxel - row) - 2 * bend(voxel) + bend(voxel + row)) / 6;
            sum += both * both;
        }
        return sum / C;
    }

    HOST_DEVICE void operator()(Index sample) const {
        // Multiples of irrational numbers cover the image evenly and fit no pattern in it.
        const std::array steps{0xd1b54a32U, 0xabc98388U, 0x8cb92ba7U};
        Index voxel = 0;
        for (int axis = 0; axis < D; ++axis) {
            const Index share = sample * steps[axis] & 0xffffffff;
            const Index place = 1 + (share * (size[axis] - 2) >> 32);
            if (place < core.low[axis] || place >= core.end[axis]) {
                return;
            }
            voxel += (place - static_cast<Index>(smoothed.origin[axis])) * smoothed.stride(axis);
        }
        const auto binOf = [](float square) {
            return std::bit_cast<std::uint32_t>(square) >> energyShift;
        };
        if (const float energy = smoothed.energy(voxel); energy > 0) {
            addAtomically(bins + binOf(energy), 1U);
        }
        if (const float grain = grainAt(voxel); grain >= 0) {
            addAtomically(bins + energyBins + binOf(grain), 1U);
        }
    }
};

/// The deviation of one slope where the image is only noise, from what `SampleNoise` counted.
/// `noiseShare` is how much of the gentlest slopes is noise: 1, unless objects leave no flat
/// ground.
float noiseOf(std::span<const std::uint32_t> bins, const CircleImage& image, float noiseShare);

} // namespace voxcaliper::kernels::hough
