#pragma once

#include "kernels/grow/cells.h"
#include "kernels/runtime/any_pixel.h"

/// How cells' leanings, from -1 against a segment to 1 for it, settle on edges and become voxels.
namespace voxcaliper::kernels::grow_votes {

/// Near 1 for a difference below the scale, and falling quickly past it.
HOST_DEVICE float affinityOf(float difference, float scale) {
    const float ratio = fminf(difference / scale, 1e4F);
    return 1 / ((1 + ratio * ratio) * (1 + ratio * ratio));
}

/// To the next cell along each axis; 0 where there is none.
struct WeighFaces {
    const float* values;
    Size3 size;
    int channels;
    float scale;
    std::array<float, 3> perAxis;
    float* weights;

    HOST_DEVICE void operator()(Index i) const {
        const Index count = voxelCount(size);
        const Voxel cell = voxelAt(size, i);
        const std::array<float, 3> own = colourOf(values + i, count, channels);
        Index stride = 1;
        for (int axis = 0; axis < 3; stride *= size[axis++]) {
            weights[axis * count + i] =
                cell[axis] + 1 < size[axis]
                    ? perAxis[axis] *
                          affinityOf(differenceOf(values + i + stride, count, channels, own), scale)
                    : 0;
        }
    }
};

/// One Jacobi step of the random walker. Seeds hold 1 for the segment, and more for others.
struct Diffuse {
    const float* before;
    const float* weights;
    const std::uint8_t* seeds;
    Size3 size;
    float* after;

    HOST_DEVICE void operator()(Index i) const {
        const Index count = voxelCount(size);
        float total = 0.1F;
        float sum = total * before[i];
        Index stride = 1;
        for (int axis = 0; axis < 3; stride *= size[axis++]) {
            const Index back = i >= stride ? i - stride : i;
            const float behind = i >= stride ? weights[axis * count + back] : 0;
            const float ahead = weights[axis * count + i];
            sum += behind * before[back] + ahead * before[i + stride < count ? i + stride : i];
            total += behind + ahead;
        }
        after[i] = seeds[i] == 0 ? sum / total : seeds[i] == 1 ? 1.0F : -1.0F;
    }
};

struct Vote {
    float best = -1;
    /// The next best, and at least 0.
    float second = 0;
    std::uint32_t label = 0;

    HOST_DEVICE std::uint32_t winner() const { return best > 0 ? label : 0; }
    HOST_DEVICE float strength() const { return 1e-3F + (best > 0 ? best - second : -best); }
};

/// A piece that holds no seed is dropped.
struct CastVote {
    const float* leanings;
    const std::uint8_t* isHeld;
    std::uint32_t label;
    Vote* votes;

    HOST_DEVICE void operator()(Index i) const {
        const float own = isHeld[i] != 0 ? leanings[i] : -fabsf(leanings[i]);
        const Vote before = label == 1 ? Vote() : votes[i];
        votes[i] = own > before.best ? Vote{own, fmaxf(before.best, 0), label}
                                     : Vote{before.best, fmaxf(before.second, own), before.label};
    }
};

/// Labels the voxels between eight cells' centres. Where those disagree, each cell counts by its
/// nearness, its strength, and how like the voxel it is.
struct LabelVoxels {
    std::array<Pixels, 3> image;
    std::array<float, 3> gains;
    Size3 imageSize;
    VoxelBox box;
    Size3 block;
    Size3 size;
    int channels;
    const float* values;
    const Vote* votes;
    float scale;
    std::uint8_t* labels;

    HOST_DEVICE std::uint32_t elect(const Voxel& voxel, const Voxel& after,
                                    const std::array<Index, 8>& corners) const {
        std::array<float, 3> own{};
        for (int channel = 0; channel < channels; ++channel) {
            own[channel] =
                gains[channel] *
                static_cast<float>(valueAt(image[channel], linearIndex(imageSize, voxel)));
        }
        std::array<float, 8> weights{};
        for (int corner = 0; corner < 8; ++corner) {
            const Index cell = corners[corner];
            weights[corner] =
                votes[cell].strength() *
                affinityOf(differenceOf(values + cell, voxelCount(size), channels, own), scale);
            for (int axis = 0; axis < 3; ++axis) {
                const Index halves =
                    2 * (voxel[axis] - box.low[axis] - (after[axis] - 1) * block[axis]) -
                    block[axis] + 1;
                weights[corner] *= static_cast<float>(
                    (corner >> axis & 1) != 0 ? halves : 2 * block[axis] - halves);
            }
        }
        float most = 0;
        std::uint32_t winner = 0;
        for (const Index candidate : corners) {
            float sum = 0;
            for (int corner = 0; corner < 8; ++corner) {
                sum += votes[corners[corner]].winner() == votes[candidate].winner()
                           ? weights[corner]
                           : 0;
            }
            winner = sum > most ? votes[candidate].winner() : winner;
            most = fmaxf(most, sum);
        }
        return winner;
    }

    HOST_DEVICE void operator()(Index i) const {
        const Voxel after = voxelAt({size[0] + 1, size[1] + 1, size[2] + 1}, i);
        VoxelBox own;
        std::array<Index, 8> corners{};
        Index stride = 1;
        for (int axis = 0; axis < 3; stride *= size[axis++]) {
            const Index end = box.low[axis] + after[axis] * block[axis] + block[axis] / 2;
            own.low[axis] = std::max(end - block[axis], box.low[axis]);
            own.end[axis] = std::min(end, box.end[axis]);
            for (int corner = 0; corner < 8; ++corner) {
                corners[corner] += stride * std::clamp(after[axis] - 1 + (corner >> axis & 1),
                                                       Index{0}, size[axis] - 1);
            }
        }
        const std::uint32_t first = votes[corners[0]].winner();
        bool isUnanimous = true;
        for (const Index corner : corners) {
            isUnanimous &= votes[corner].winner() == first;
        }
        for (Index z = own.low[2]; z < own.end[2]; ++z) {
            for (Index y = own.low[1]; y < own.end[1]; ++y) {
                for (Index x = own.low[0]; x < own.end[0]; ++x) {
                    labels[box.indexOf({x, y, z})] = static_cast<std::uint8_t>(
                        isUnanimous ? first : elect({x, y, z}, after, corners));
                }
            }
        }
    }
};

} // namespace voxcaliper::kernels::grow_votes
