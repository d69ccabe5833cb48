#pragma once

#include "kernels/forest/forest.h"
#include "kernels/runtime/place.h"

#include <algorithm>
#include <cmath>

/// What both back ends compute for a voxel, with only operations that round alike.
#include <numbers>

namespace voxcaliper::kernels::forests {

constexpr int scaleCount = featureSigmas.size();

struct Hessian {
    float xx, yy, zz, xy, xz, yz;
};

/// Falling. They are the roots of t^3 - 3t = 2r, moved and scaled; Newton's method finds the one
/// that is far from the others.
HOST_DEVICE std::array<float, 3> eigenvaluesOf(const Hessian& h) {
    const float mean = (h.xx + h.yy + h.zz) / 3;
    const float a = h.xx - mean;
    const float b = h.yy - mean;
    const float c = h.zz - mean;
    const float spread =
        std::sqrt((a * a + b * b + c * c + 2 * (h.xy * h.xy + h.xz * h.xz + h.yz * h.yz)) / 6);
    const float determinant = a * (b * c - h.yz * h.yz) - h.xy * (h.xy * c - h.yz * h.xz) +
                              h.xz * (h.xy * h.yz - b * h.xz);
    const float ratio = std::abs(determinant) / (2 * spread * spread * spread);
    const float r = ratio < 1 ? ratio : 1;
    float far = std::numbers::sqrt3_v<float> + 0.2679492F * r;
    for (int round = 0; round < 2; ++round) {
        far -= (far * (far * far - 3) - 2 * r) / (3 * (far * far - 1));
    }
    const float gap = std::sqrt(std::max(3 - 0.75F * far * far, 0.0F));
    const float sign = determinant < 0 ? -spread : spread;
    const float outer = mean + sign * far;
    const float inner = mean - sign * (far / 2 + gap);
    return {std::max(outer, inner), mean + sign * (gap - far / 2), std::min(outer, inner)};
}

struct Features {
    std::array<const float*, std::size_t{mostFeatureChannels} * scaleCount> planes{};
    int planeCount;
    std::array<float, mostFeatureChannels> offsets;
    Size3 size;
    /// Differences reach half a sigma, and at least one voxel, so that rounding does not swamp
    /// them.
    std::array<Place, scaleCount> steps{};
    /// 1 over those steps' lengths, in the finest voxels.
    std::array<std::array<float, 3>, scaleCount> inverses{};

    explicit Features(const SmoothedChannels& image)
        : planeCount(static_cast<int>(image.planes.size())), offsets(image.offsets),
          size(image.size) {
        std::ranges::copy(image.planes, planes.begin());
        for (int scale = 0; scale < scaleCount; ++scale) {
            for (int axis = 0; axis < 3; ++axis) {
                const double voxel = image.spacing[axis] / finestSpacingOf(size, image.spacing);
                const double step =
                    std::clamp(std::floor(featureSigmas[scale] / 2 / voxel), 1., 8.);
                steps[scale][axis] = static_cast<int>(step);
                inverses[scale][axis] = static_cast<float>(1 / (step * voxel));
            }
        }
    }

    int count() const { return featureCount(planeCount / scaleCount, size[2] > 1); }

    /// Writes them `stride` apart. The border voxels repeat outwards.
    template <bool IsVolume>
    HOST_DEVICE void write(const Place& place, Index voxel, float* output, Index stride) const {
        const auto give = [&](float value) {
            *output = value;
            output += stride;
        };
        for (int plane = 0; plane < planeCount; ++plane) {
            const int scale = plane % scaleCount;
            const float* at = planes[plane] + voxel;
            const auto [perX, perY, perZ] = inverses[scale];
            const auto around = [&](int axis, Index apart) {
                const int last = static_cast<int>(size[axis]) - 1 - place[axis];
                return std::array{-std::min(steps[scale][axis], place[axis]) * apart,
                                  std::min(steps[scale][axis], last) * apart};
            };
            const auto slope = [&](const auto& a, float per) {
                return (at[a[1]] - at[a[0]]) * per;
            };
            const auto bend = [&](const auto& a, float per) {
                return ((at[a[1]] - *at) + (at[a[0]] - *at)) * (per * per);
            };
            const auto twist = [&](const auto& a, const auto& b, float per) {
                return ((at[a[1] + b[1]] - at[a[0] + b[1]]) - (at[a[1] + b[0]] - at[a[0] + b[0]])) *
                       (per / 4);
            };
            const auto x = around(0, 1);
            const auto y = around(1, size[0]);
            give(*at - offsets[plane / scaleCount]);
            give(*at - planes[scale + 1 < scaleCount ? plane + 1 : plane - scale + 1][voxel]);
            Hessian h{.xx = bend(x, perX), .yy = bend(y, perY), .xy = twist(x, y, perX * perY)};
            const float inPlane = slope(x, perX) * slope(x, perX) + slope(y, perY) * slope(y, perY);
            if constexpr (IsVolume) {
                const auto z = around(2, size[0] * size[1]);
                give(std::sqrt(inPlane + slope(z, perZ) * slope(z, perZ)) / 2);
                h.zz = bend(z, perZ);
                h.xz = twist(x, z, perX * perZ);
                h.yz = twist(y, z, perY * perZ);
                for (const float value : eigenvaluesOf(h)) {
                    give(value);
                }
            } else {
                give(std::sqrt(inPlane) / 2);
                const float half = (h.xx - h.yy) / 2;
                const float gap = std::sqrt(half * half + h.xy * h.xy);
                give((h.xx + h.yy) / 2 + gap);
                give((h.xx + h.yy) / 2 - gap);
            }
        }
    }

    HOST_DEVICE void write(const Place& place, Index voxel, float* output, Index stride) const {
        size[2] > 1 ? write<true>(place, voxel, output, stride)
                    : write<false>(place, voxel, output, stride);
    }
};

/// In the memory of the device.
struct Vote {
    Features features;
    const std::int32_t* roots;
    const TreeNode* nodes;
    int trees;
    int classes;
    ForestMaps maps;

    struct Standing {
        int winner;
        /// Over the next class.
        int lead;
    };

    template <class VotesFor>
    HOST_DEVICE Standing standingOf(const VotesFor& votesFor) const {
        int winner = 0;
        int most = votesFor(0);
        int next = 0;
        for (int own = 1; own < classes; ++own) {
            const int votes = votesFor(own);
            next = std::max(next, std::min(votes, most));
            winner = votes > most ? own : winner;
            most = std::max(most, votes);
        }
        return {winner, most - next};
    }

    template <class VotesFor>
    HOST_DEVICE void decide(Index voxel, const VotesFor& votesFor) const {
        const auto [winner, lead] = standingOf(votesFor);
        maps.classes[voxel] = static_cast<std::uint8_t>(winner + 1);
        const auto all = static_cast<float>(trees);
        if (maps.probability != nullptr) {
            maps.probability[voxel] = static_cast<float>(votesFor(maps.chosen)) / all;
        }
        if (maps.doubt != nullptr) {
            maps.doubt[voxel] = static_cast<float>(trees - lead) / all;
        }
    }
};

void voteOnCpu(const Device& device, const Vote& vote);

} // namespace voxcaliper::kernels::forests
