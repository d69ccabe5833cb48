#pragma once

#include "kernels/circles/field.h"

/// From a fit's centre, a spoke in each sector looks for the rim.
namespace voxcaliper::kernels::hough {

template <int D>
constexpr int sectorCount = D == 2 ? 64 : 128;

struct Fit {
    Point voxel;
    float radius;
    float sign;
};

/// Where a spoke crosses an edge that faces the centre.
struct Crossing {
    /// From the centre.
    float distance = 0;
    /// 0 for none.
    float slope = 0;
    /// Of the edge's blur, as a squared length.
    float variance = 0;
    /// From 0 for an edge that faces the centre to 1 for the most that it may be turned.
    float turn = 0;
};

struct SectorCrossing {
    int sector;
    Crossing crossing;
};

struct Spoke {
    /// In voxels to a pitch.
    Point heading;
    /// Across an edge that faces the centre, in the scale of a gradient between voxels.
    Point facing;
    /// The length that moves it by one voxel.
    float step;

    HOST_DEVICE Point from(const Point& voxel, float length) const {
        return {voxel[0] + length * heading[0], voxel[1] + length * heading[1],
                voxel[2] + length * heading[2]};
    }
};

inline std::vector<Spoke> spokesOf(const Point& spacing, bool isVolume) {
    std::vector<Spoke> spokes;
    for (const Point& direction : rimDirections(isVolume)) {
        Spoke& spoke = spokes.emplace_back();
        for (int axis = 0; axis < 3; ++axis) {
            spoke.heading[axis] = direction[axis] / spacing[axis];
            spoke.facing[axis] = direction[axis] * spacing[axis];
        }
        spoke.step = 1 / std::sqrt(dotOf<3>(spoke.heading, spoke.heading));
    }
    return spokes;
}

/// The slopes of three steps in a row along a spoke, outwards.
struct Slopes {
    float before;
    float own;
    float after;
};

/// The steepest places within `reach` of a fit's radius. Step 0 is centred on that radius.
template <int D, int C>
struct Walk {
    using Colour = Field<D, C>::Colour;

    /// The squared sine of the most that an edge may be turned from the centre: 26 degrees.
    static constexpr float mostTurn = 0.19F;

    Field<D, C> field;
    const Spoke* spokes;
    Fit fit;
    float reach;
    float leastSlope;

    /// To either side. The outermost one is only there to be compared with.
    HOST_DEVICE int stepsOf(const Spoke& spoke) const {
        return static_cast<int>(reach / spoke.step + 1.5F);
    }

    HOST_DEVICE Colour colourAfter(const Spoke& spoke, int step) const {
        return field.at(
            spoke.from(fit.voxel, fit.radius + (static_cast<float>(step) + 0.5F) * spoke.step));
    }

    HOST_DEVICE float slopeOf(const Colour& change) const {
        return fit.sign * field.signedSize(change);
    }

    HOST_DEVICE bool isPeak(const Slopes& slopes) const {
        return slopes.own > leastSlope && slopes.own > slopes.before && slopes.own >= slopes.after;
    }

    /// `change` is the colour's, along the spoke.
    HOST_DEVICE float turnAt(const Point& voxel, const Spoke& spoke, const Colour& change) const {
        Point gradient{};
        for (int axis = 0; axis < D; ++axis) {
            Point before = voxel;
            Point after = voxel;
            before[axis] -= 0.75F;
            after[axis] += 0.75F;
            const Colour from = field.at(before);
            const Colour to = field.at(after);
            for (int c = 0; c < C; ++c) {
                gradient[axis] += (C == 1 ? 1 : change[c]) * (to[c] - from[c]);
            }
        }
        const float agreement = dotOf<D>(gradient, spoke.facing);
        const float cosineSquare = agreement / dotOf<D>(gradient, gradient) * agreement /
                                   dotOf<D>(spoke.facing, spoke.facing);
        return (1 - cosineSquare) / mostTurn;
    }

    /// Of a peak. It is none if it is out of sight or turned too far.
    HOST_DEVICE Crossing crossingAt(const Spoke& spoke, int step, const Slopes& slopes,
                                    const Colour& change) const {
        const float bend = (slopes.own - slopes.before) + (slopes.own - slopes.after);
        const float distance = fit.radius + static_cast<float>(step) * spoke.step +
                               spoke.step * (slopes.after - slopes.before) / (2 * bend);
        const Point voxel = spoke.from(fit.voxel, distance);
        const float turn = distance > 0 && field.sees(voxel) ? turnAt(voxel, spoke, change) : 1;
        const float variance = spoke.step * spoke.step * slopes.own / bend;
        return turn < 1 ? Crossing{distance, slopes.own, variance, turn} : Crossing();
    }

    /// Visits one sector's crossings, outwards.
    template <class Visit>
    HOST_DEVICE void along(int sector, Visit visit) const {
        const Spoke spoke = spokes[sector];
        const int steps = stepsOf(spoke);
        Colour inner = colourAfter(spoke, -steps - 1);
        Colour change{};
        Slopes slopes{};
        for (int step = -steps - 1; step < steps; ++step) {
            const Colour outer = colourAfter(spoke, step + 1);
            const Colour nextChange = field.between(outer, inner);
            slopes = {slopes.own, slopes.after, slopeOf(nextChange)};
            if (step > -steps && isPeak(slopes)) {
                if (const Crossing crossing = crossingAt(spoke, step, slopes, change);
                    crossing.slope > 0) {
                    visit(sector, crossing);
                }
            }
            inner = outer;
            change = nextChange;
        }
    }

    /// The same crossings for all sectors, in vectors on the CPU. Each sector's come outwards.
    void alongAll(std::vector<SectorCrossing>& found) const;
};

} // namespace voxcaliper::kernels::hough
