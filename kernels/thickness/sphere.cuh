#pragma once

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/voxel_loops.cuh"

#include <bit>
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
                        // Positive floats compare as their bits do.
                        shared::raise(reinterpret_cast<std::uint32_t&>(row[x]),
                                      std::bit_cast<std::uint32_t>(diameter));
                    }
                }
            }
        }
    }
};

/// The largest sphere about each voxel, from the distance transform.
struct Inscribed {
    Inscribed(const Grid& voxels, const float* distances, const Key* squares)
        : grid(voxels), radii(distances), keys(squares) {
        for (int axis = 0; axis < 3; ++axis) {
            perWeight[axis] = 1 / static_cast<float>(std::max(grid.weights[axis], Key{1}));
        }
    }

    Grid grid;
    const float* radii;
    const Key* keys;
    std::array<float, 3> perWeight{};

    /// A neighbour that is no smaller wins all that lies beyond a plane across their axis. Away
    /// from the medial axis, that leaves most spheres nothing: then the depth is not above 0.
    HOST_DEVICE Key depthOfClaim(const Place& centre, Index index, Sphere& sphere) const {
        sphere = {keys[index], 0, centre, {}};
        if (sphere.key == 0 || sphere.key == std::numeric_limits<Key>::max()) {
            return 0;
        }
        Box& claim = sphere.claim;
        Index stride = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const auto last = static_cast<int>(grid.size[axis] - 1);
            const int own = centre[axis];
            const Key before = own == 0 ? 0 : keys[index - stride];
            const Key after = own == last ? 0 : keys[index + stride];
            claim.low[axis] = own - stepsKept(before - sphere.key, axis, own);
            claim.high[axis] = own + stepsKept(after - sphere.key, axis, last - own);
            stride *= grid.size[axis];
        }
        return claim.isEmpty() ? 0 : grid.deepestIn(sphere, claim);
    }

    /// Returns whether the sphere may win a voxel.
    HOST_DEVICE bool find(const Place& centre, Index index, Sphere& sphere) const {
        const Key depth = depthOfClaim(centre, index, sphere);
        if (depth <= 0) {
            return false;
        }
        Box reached{};
        for (int axis = 0; axis < 3; ++axis) {
            const Key room = depth + grid.square(axis, sphere.claim.stepsFrom(centre, axis));
            const int steps = mostSteps(room - 1, axis);
            reached.low[axis] = centre[axis] - steps;
            reached.high[axis] = centre[axis] + steps;
        }
        sphere.claim = sphere.claim.within(reached);
        sphere.diameter = 2 * radii[index];
        return true;
    }

    /// How far a sphere may win towards a neighbour whose key is higher by `gain`, out of `most`.
    /// It is negative if the plane lies behind the centre.
    HOST_DEVICE int stepsKept(Key gain, int axis, int most) const {
        // This is (gain + weight) / (2 * weight) or one more, with no slow division.
        const float share =
            std::clamp(static_cast<float>(gain) * perWeight[axis] / 2, 0.0F, 2.0F * maxAxisLength);
        const auto steps = static_cast<int>(share + 1);
        const bool isOver = (2 * steps - 1) * grid.weights[axis] > gain;
        return gain < 0 ? most : (isOver ? 1 : 0) - steps;
    }

    /// No fewer than the steps whose square is at most `room`, whatever the rounding.
    HOST_DEVICE int mostSteps(Key room, int axis) const {
        const float steps = std::sqrt(static_cast<float>(room) * perWeight[axis]) * (1 + 0x1p-21F);
        return static_cast<int>(std::min(steps, float{maxAxisLength}));
    }
};

} // namespace voxcaliper::kernels::spheres
