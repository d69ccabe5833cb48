#pragma once

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/voxel_loops.cuh"

#include <cmath>

/// A sphere *wins* a voxel that it holds if none that is larger holds it, and none of its own size
/// holds it deeper. Whatever leaves each voxel one of its winners keeps the thickness exact.
/// Lengths are squared, in the integers of `distance::integerWeights`.
namespace voxcaliper::kernels::spheres {

constexpr const char* activity = "measuring thickness";

using Key = std::int64_t;

/// Both ends belong to it.
struct Box {
    Place low;
    Place high;

    HOST_DEVICE Index voxels() const {
        return Index{high[0] - low[0] + 1} * (high[1] - low[1] + 1) * (high[2] - low[2] + 1);
    }

    HOST_DEVICE bool isEmpty() const {
        return low[0] > high[0] || low[1] > high[1] || low[2] > high[2];
    }

    HOST_DEVICE Box within(const Box& other) const {
        Box both{};
        for (int axis = 0; axis < 3; ++axis) {
            both.low[axis] = std::max(low[axis], other.low[axis]);
            both.high[axis] = std::min(high[axis], other.high[axis]);
        }
        return both;
    }

    HOST_DEVICE int stepsFrom(const Place& place, int axis) const {
        return std::max({low[axis] - place[axis], place[axis] - high[axis], 0});
    }
};

struct alignas(16) Sphere {
    Key key;
    float diameter;
    Place centre;
    /// It wins no voxel outside this.
    Box claim;
};

struct Grid {
    Size3 size;
    std::array<Key, 3> weights;

    HOST_DEVICE Key square(int axis, int steps) const {
        return weights[axis] * (Key{steps} * steps);
    }

    /// How far inside the sphere the box's nearest voxel lies: above 0 if it is held.
    HOST_DEVICE Key deepestIn(const Sphere& sphere, const Box& box) const {
        Key depth = sphere.key;
        for (int axis = 0; axis < 3; ++axis) {
            depth -= square(axis, box.stepsFrom(sphere.centre, axis));
        }
        return depth;
    }

    HOST_DEVICE bool holdsAll(const Sphere& sphere, const Box& box) const {
        Key depth = sphere.key;
        for (int axis = 0; axis < 3; ++axis) {
            const int centre = sphere.centre[axis];
            depth -= square(axis, std::max(centre - box.low[axis], box.high[axis] - centre));
        }
        return depth > 0;
    }

    /// Whether `rival` is as large and holds every voxel of the box as deep. The difference of two
    /// depths is linear, so one corner decides.
    HOST_DEVICE bool outdoes(const Sphere& rival, const Sphere& sphere, const Box& box) const {
        Key lead = rival.key - sphere.key;
        for (int axis = 0; axis < 3; ++axis) {
            const int own = sphere.centre[axis];
            const int other = rival.centre[axis];
            const int corner = other > own ? box.low[axis] : box.high[axis];
            lead += weights[axis] * (Key{other - own} * (2 * corner - own - other));
        }
        return rival.key >= sphere.key && lead >= 0;
    }

    /// Raises the voxels of the box that the sphere holds to its diameter. `IsShared` says that
    /// other threads may paint them too.
    template <bool IsShared>
    HOST_DEVICE void paint(const Sphere& sphere, const Box& box, float* thickness) const {
        const float diameter = sphere.diameter;
        for (int z = box.low[2]; z <= box.high[2]; ++z) {
            const Key inSlice = sphere.key - square(2, z - sphere.centre[2]);
            for (int y = box.low[1]; y <= box.high[1]; ++y) {
                const Key inRow = inSlice - square(1, y - sphere.centre[1]);
                float* row = thickness + linearIndex(size, {0, y, z});
                for (int x = box.low[0]; x <= box.high[0]; ++x) {
                    const bool isHeld = square(0, x - sphere.centre[0]) < inRow;
                    if constexpr (!IsShared) {
                        row[x] = std::max(row[x], static_cast<float>(isHeld) * diameter);
                    } else if (isHeld) {
                        shared::raise(row[x], diameter);
                    }
                }
            }
        }
    }
};

/// The largest sphere about each voxel, from the distance transform.
struct Inscribed {
    Grid grid;
    const float* radii;
    const Key* keys;

    /// A neighbour that is no smaller wins all that lies beyond a plane across their axis. Away
    /// from the medial axis, that leaves most spheres nothing: then this returns false.
    HOST_DEVICE bool find(const Place& centre, Index index, Sphere& sphere) const {
        const float radius = radii[index];
        if (radius == 0 || radius == std::numeric_limits<float>::infinity()) {
            return false;
        }
        sphere = {keys[index], 2 * radius, centre, {}};
        Box& claim = sphere.claim;
        Index stride = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const auto last = static_cast<int>(grid.size[axis] - 1);
            const int own = centre[axis];
            claim.low[axis] = own == 0 ? 0 : own - stepsKept(sphere, index - stride, axis, own);
            claim.high[axis] =
                own == last ? last : own + stepsKept(sphere, index + stride, axis, last - own);
            stride *= grid.size[axis];
        }
        const Key depth = claim.isEmpty() ? 0 : grid.deepestIn(sphere, claim);
        if (depth <= 0) {
            return false;
        }
        Box reached{};
        for (int axis = 0; axis < 3; ++axis) {
            const Key room = depth + grid.square(axis, claim.stepsFrom(centre, axis));
            const int steps = mostSteps(room - 1, axis);
            reached.low[axis] = centre[axis] - steps;
            reached.high[axis] = centre[axis] + steps;
        }
        claim = claim.within(reached);
        return true;
    }

    /// How far towards a neighbour the sphere may win, out of `most`. It is negative if the plane
    /// lies behind the centre.
    HOST_DEVICE int stepsKept(const Sphere& sphere, Index neighbour, int axis, int most) const {
        const Key gain = keys[neighbour] - sphere.key;
        const Key weight = grid.weights[axis];
        return gain < 0 ? most : -static_cast<int>((gain + weight) / (2 * weight));
    }

    /// No fewer than the steps whose square is at most `room`, whatever the rounding.
    HOST_DEVICE int mostSteps(Key room, int axis) const {
        const auto weight = static_cast<double>(std::max(grid.weights[axis], Key{1}));
        const double steps = std::sqrt(static_cast<double>(room) / weight) + 1e-6;
        return static_cast<int>(std::min(steps, double{maxAxisLength}));
    }
};

} // namespace voxcaliper::kernels::spheres
