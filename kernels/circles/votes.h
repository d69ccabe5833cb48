#pragma once

#include "kernels/circles/circles.h"
#include "kernels/runtime/place.h"
#include "kernels/runtime/sink.h"

#include <algorithm>
#include <cmath>

/// Both methods are written once, as elements for the loops that each back end supplies:
///
///   each(device, count, element)         element(i)
///   scan(device, size, margin, finder, sink)
///                                        adds what finder.find(place, i, found) gives for the
///                                        voxels off the margin that pass finder.mayHold(i). A
///                                        finder may offer standsOut(i), a stricter test without
///                                        branches for the voxels one further in
///   vote(device, count, rayOf, grid)     clears the grid and adds 1 along each rayOf(i)
///   voteAndScan(device, size, edges, finders, sink)
///                                        optional: both at once for FindCentre, keeping no grid
///   fit(device, count, fitter)           fitter(i, team, scratch), where the team's threads share
///                                        team.each(count, element), team.sum(count, sums, term)
///                                        and, for each sector that begin(sector) accepts,
///                                        team.cross(walk, begin, visit)
///   link(device, edges)                  raises the Weak pixels that touch a Strong one
namespace voxcaliper::kernels::hough {

using Point = std::array<float, 3>;

constexpr int cellBits = 10;
constexpr float cellScale = 1 << cellBits;

/// In cells, times `cellScale`.
struct Ray {
    Place start;
    Place step;
    int count;
};

struct VoteGrid {
    std::uint32_t* votes;
    Place size;

    HOST_DEVICE Index cells() const { return Index{size[0]} * size[1] * size[2]; }
    HOST_DEVICE Index indexOf(const Place& cell) const {
        return (Index{cell[2]} * size[1] + cell[1]) * size[0] + cell[0];
    }

    /// Calls `add` with each of the ray's cells from `low` to before `high`.
    template <int D, class Add>
    HOST_DEVICE void follow(const Ray& ray, const Place& low, const Place& high, Add add) const {
        Place at = ray.start;
        for (int i = 0; i < ray.count; ++i) {
            Place cell{};
            bool isInside = true;
            for (int axis = 0; axis < D; ++axis) {
                cell[axis] = at[axis] >> cellBits;
                isInside &= static_cast<unsigned>(cell[axis] - low[axis]) <
                            static_cast<unsigned>(high[axis] - low[axis]);
                at[axis] += ray.step[axis];
            }
            if (isInside) {
                add(votes + indexOf(cell));
            }
        }
    }
};

/// Rounds ties to even. For sizes below 2^31.
HOST_DEVICE int nearestInt(float value) {
    return static_cast<int>(std::lrint(value));
}

template <class T>
struct Clear {
    T* values;

    HOST_DEVICE void operator()(Index i) const { values[i] = 0; }
};

/// `noiseShare` is as for `noiseOf`.
std::vector<Circle> accurateOnCpu(const Device& device, const CircleImage& image,
                                  const CircleSearch& search, const CircleMaps& maps,
                                  float noiseShare);
std::vector<Circle> accurateOnCuda(const Device& device, const CircleImage& image,
                                   const CircleSearch& search, const CircleMaps& maps,
                                   float noiseShare);
std::vector<Circle> classicOnCpu(const Device& device, const std::uint8_t* pixels,
                                 const Size3& size, const ClassicSearch& search,
                                 const CircleMaps& maps);
std::vector<Circle> classicOnCuda(const Device& device, const std::uint8_t* pixels,
                                  const Size3& size, const ClassicSearch& search,
                                  const CircleMaps& maps);

} // namespace voxcaliper::kernels::hough
