#pragma once

#include "kernels/circles/votes.h"

namespace voxcaliper::kernels::hough {

template <int D>
HOST_DEVICE float dotOf(const Point& a, const Point& b) {
    return D == 2 ? a[0] * b[0] + a[1] * b[1] : a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// One level of the smoothed image, in D dimensions and C channels. Every axis has 3 voxels or
/// more. Lengths are in pitches, the level's finest spacing; slopes are per voxel.
template <int D, int C>
struct Field {
    using Colour = std::array<float, C>;

    std::array<const float*, C> planes;
    Place size;
    Point spacing;
    /// Where the planes hold only a box of the level, its first voxel. Points count from the
    /// level's own, so that they round alike in every box.
    Point origin{};

    HOST_DEVICE Index stride(int axis) const {
        return axis == 0 ? 1 : Index{size[0]} * (axis == 1 ? 1 : size[1]);
    }

    /// Whether a point, in voxels, is far enough in for an edge there to be placed.
    HOST_DEVICE bool sees(const Point& voxel) const {
        bool isInside = true;
        for (int axis = 0; axis < D; ++axis) {
            const float own = voxel[axis] - origin[axis];
            isInside &= own >= 0.5F && own <= static_cast<float>(size[axis]) - 1.5F;
        }
        return isInside;
    }

    /// Linear between voxels, with the border repeated outwards.
    HOST_DEVICE Colour at(const Point& voxel) const {
        Index first = 0;
        Point share{};
        for (int axis = 0; axis < D; ++axis) {
            const float within = std::min(std::max(voxel[axis] - origin[axis], 0.0F),
                                          static_cast<float>(size[axis] - 1));
            const int whole = std::min(static_cast<int>(within), size[axis] - 2);
            share[axis] = within - static_cast<float>(whole);
            first += whole * stride(axis);
        }
        const auto inPlane = [&](const float* corner) {
            const float* below = corner + size[0];
            const float upper = corner[0] + share[0] * (corner[1] - corner[0]);
            const float lower = below[0] + share[0] * (below[1] - below[0]);
            return upper + share[1] * (lower - upper);
        };
        Colour colour{};
        for (int c = 0; c < C; ++c) {
            colour[c] = inPlane(planes[c] + first);
            if constexpr (D == 3) {
                colour[c] += share[2] * (inPlane(planes[c] + first + stride(2)) - colour[c]);
            }
        }
        return colour;
    }

    static HOST_DEVICE Colour between(const Colour& from, Colour to) {
        for (int c = 0; c < C; ++c) {
            to[c] -= from[c];
        }
        return to;
    }

    /// The size of a change in colour, with the sign of the channels' sum. Luma would lose the edge
    /// between a pale yellow and a grey.
    static HOST_DEVICE float signedSize(const Colour& change) {
        if constexpr (C == 1) {
            return change[0];
        } else {
            const float size = std::sqrt(dotOf<3>(change, change) / 3);
            return change[0] + change[1] + change[2] < 0 ? -size : size;
        }
    }

    /// For a voxel off the border.
    HOST_DEVICE float slope(int channel, Index voxel, int axis) const {
        return (planes[channel][voxel + stride(axis)] - planes[channel][voxel - stride(axis)]) / 2;
    }

    /// The squared gradient, averaged over the channels.
    HOST_DEVICE float energy(Index voxel) const {
        float sum = 0;
        for (int c = 0; c < C; ++c) {
            for (int axis = 0; axis < D; ++axis) {
                sum += slope(c, voxel, axis) * slope(c, voxel, axis);
            }
        }
        return C == 1 ? sum : sum * (1.0F / C);
    }

    /// Towards the brighter side, in any scale. Channels count by how fast they change.
    HOST_DEVICE Point uphill(Index voxel) const {
        std::array<Point, C> gradients{};
        Point lead{};
        for (int c = 0; c < C; ++c) {
            for (int axis = 0; axis < D; ++axis) {
                gradients[c][axis] = slope(c, voxel, axis);
            }
            if (c == 0 || dotOf<D>(gradients[c], gradients[c]) > dotOf<D>(lead, lead)) {
                lead = gradients[c];
            }
        }
        if constexpr (C == 1) {
            return lead;
        }
        Colour change{};
        for (int c = 0; c < C; ++c) {
            change[c] = dotOf<D>(gradients[c], lead) / dotOf<D>(lead, lead);
        }
        const float scale = signedSize(change);
        Point sum{};
        for (int c = 0; c < C; ++c) {
            for (int axis = 0; axis < D; ++axis) {
                sum[axis] += scale * change[c] * gradients[c][axis];
            }
        }
        return sum;
    }
};

} // namespace voxcaliper::kernels::hough
