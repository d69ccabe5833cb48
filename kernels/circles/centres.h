#pragma once

#include "kernels/circles/field.h"

/// The accurate method's first half: from edges, through votes, to likely centres.
namespace voxcaliper::kernels::hough {

/// In a picture it is 16 bytes, which loops over many take in vectors.
template <int D>
struct alignas(D == 2 ? 16 : 8) Edge {
    std::array<int, D> voxel;
    /// A unit vector in space, towards the brighter side.
    std::array<float, D> normal;
};

/// Voxels whose gradient is above a level, and the largest across the edge.
template <int D, int C>
struct FindEdge {
    Field<D, C> field;
    float minEnergy;

    HOST_DEVICE bool mayHold(Index voxel) const { return field.energy(voxel) > minEnergy; }

    bool standsOut(Index voxel) const {
        const Point gradient = field.uphill(voxel);
        const float energy = field.energy(voxel);
        float steepest = 0;
        int crests = 0;
        for (int axis = 0; axis < D; ++axis) {
            const int rises = energy > field.energy(voxel - field.stride(axis)) ? 1 : 0;
            const int falls = energy >= field.energy(voxel + field.stride(axis)) ? 1 : 0;
            const float own = std::abs(gradient[axis]);
            crests = own > steepest ? rises & falls : crests;
            steepest = own > steepest ? own : steepest;
        }
        return crests != 0;
    }

    HOST_DEVICE bool find(const Place& place, Index voxel, Edge<D>& edge) const {
        const Point gradient = field.uphill(voxel);
        Index across = 0;
        float steepest = 0;
        for (int axis = 0; axis < D; ++axis) {
            if (std::abs(gradient[axis]) > steepest) {
                steepest = std::abs(gradient[axis]);
                across =
                    place[axis] > 1 && place[axis] < field.size[axis] - 2 ? field.stride(axis) : 0;
            }
        }
        const float energy = field.energy(voxel);
        const bool isCrest =
            energy > field.energy(voxel - across) && energy >= field.energy(voxel + across);
        return isCrest && describe(place, gradient, edge);
    }

    HOST_DEVICE bool describe(const Place& place, const Point& gradient, Edge<D>& edge) const {
        Point normal{};
        for (int axis = 0; axis < D; ++axis) {
            normal[axis] = gradient[axis] / field.spacing[axis];
        }
        const float length = std::sqrt(dotOf<D>(normal, normal));
        for (int axis = 0; axis < D; ++axis) {
            edge.voxel[axis] = place[axis];
            edge.normal[axis] = normal[axis] / length;
        }
        return length > 0 && length < 1e30F;
    }
};

/// One polarity and one octave of radii, with the grid of cells that its centres are voted into.
struct Band {
    /// Radii run from this to twice this.
    float radius;
    /// 1 for bright objects and -1 for dark ones.
    float sign;
    /// Cells to a voxel, and the cell at the first voxel.
    Point cellsPerVoxel;
    Point firstCell;
    /// Cells to a pitch.
    Point cellsPerLength;
    float stepLength;
    /// What a whole rim of the lowest radius adds to the cell at its centre, at best.
    float wholeRim;
    VoteGrid grid;
    /// Where only a box of the level is searched: the voxel and the cell that its edges and its
    /// grid count from.
    Place voxelsBefore{};
    Place cellsBefore{};
};

/// Some of a level's space, in its voxels.
struct Region {
    Point low{-INFINITY, -INFINITY, -INFINITY};
    Point end{INFINITY, INFINITY, INFINITY};

    /// With what lies within `reach` pitches of the point.
    template <int D>
    HOST_DEVICE bool holds(const Point& voxel, float reach = 0,
                           const Point& spacing = {1, 1, 1}) const {
        bool isInside = true;
        for (int axis = 0; axis < D; ++axis) {
            const float own = reach / spacing[axis];
            isInside &= voxel[axis] - own >= low[axis] && voxel[axis] + own < end[axis];
        }
        return isInside;
    }
};

template <int D, class Edges = const Edge<D>*>
struct RayOfEdge {
    Edges edges;
    Band band;

    HOST_DEVICE Ray operator()(Index i) const {
        const Edge<D>& edge = edges[i];
        Ray ray{.count = static_cast<int>(band.radius / band.stepLength) + 3};
        for (int axis = 0; axis < D; ++axis) {
            const float inwards = band.sign * edge.normal[axis] * band.cellsPerLength[axis];
            const float cell = static_cast<float>(edge.voxel[axis] + band.voxelsBefore[axis]) *
                                   band.cellsPerVoxel[axis] +
                               band.firstCell[axis] + inwards * (band.radius - band.stepLength);
            ray.start[axis] =
                static_cast<int>(cell * cellScale) - (band.cellsBefore[axis] << cellBits);
            ray.step[axis] = static_cast<int>(inwards * band.stepLength * cellScale);
        }
        return ray;
    }
};

struct Centre {
    Point voxel;
    float bandRadius;
    float sign;
};

/// Cells with the most votes around, whose neighbourhood stands out from the ring beyond it.
template <int D>
struct FindCentre {
    static constexpr int margin = 2;

    Band band;
    std::uint32_t minVotes;
    float minExcess;
    /// Centres elsewhere are left to other boxes.
    Region own;

    HOST_DEVICE bool mayHold(Index cell) const { return band.grid.votes[cell] >= minVotes; }

    template <int Reach, class Visit>
    HOST_DEVICE void around(Index cell, Visit visit) const {
        constexpr int depth = D == 3 ? Reach : 0;
        for (int z = -depth; z <= depth; ++z) {
            for (int y = -Reach; y <= Reach; ++y) {
                for (int x = -Reach; x <= Reach; ++x) {
                    const Index offset = band.grid.indexOf({x, y, z});
                    visit(Place{x, y, z}, offset, band.grid.votes[cell + offset]);
                }
            }
        }
    }

    bool standsOut(Index cell) const {
        const std::uint32_t* at = band.grid.votes + cell;
        std::uint32_t most = 0;
        for (const Index row : {-band.grid.size[0], 0, band.grid.size[0]}) {
            most = std::max({most, at[row - 1], at[row], at[row + 1]});
        }
        return *at == most;
    }

    HOST_DEVICE bool find(const Place& place, Index cell, Centre& centre) const {
        // Of equal neighbours the first wins.
        std::uint32_t toMatch = 0;
        around<1>(cell, [&](const Place&, Index offset, std::uint32_t votes) {
            toMatch = std::max(toMatch, offset < 0 ? votes + 1 : votes);
        });
        if (band.grid.votes[cell] < toMatch) {
            return false;
        }
        float near = 0;
        Point moment{};
        around<1>(cell, [&](const Place& step, Index, std::uint32_t votes) {
            near += static_cast<float>(votes);
            for (int axis = 0; axis < D; ++axis) {
                moment[axis] += static_cast<float>(step[axis]) * static_cast<float>(votes);
            }
        });
        if (near < minExcess) {
            return false;
        }
        float all = 0;
        around<margin>(cell, [&](const Place&, Index, std::uint32_t votes) {
            all += static_cast<float>(votes);
        });
        centre = {{}, band.radius, band.sign};
        for (int axis = 0; axis < D; ++axis) {
            const float at = static_cast<float>(place[axis] + band.cellsBefore[axis]) + 0.5F +
                             moment[axis] / near;
            centre.voxel[axis] = (at - band.firstCell[axis]) / band.cellsPerVoxel[axis];
        }
        constexpr float nearToRing = D == 2 ? 9.0F / 16 : 27.0F / 98;
        return near - nearToRing * (all - near) >= minExcess && own.holds<D>(centre.voxel);
    }
};

} // namespace voxcaliper::kernels::hough
