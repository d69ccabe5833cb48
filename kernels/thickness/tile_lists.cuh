#pragma once

#include "kernels/thickness/sphere.cuh"

/// Each tile of an octree lists the spheres that may win in it, from the largest down, and hands
/// its children those that no earlier one outdoes there. A list shrinks with its tile's area, so
/// the entries for each voxel stay few, however large the spheres are.
namespace voxcaliper::kernels::spheres {

constexpr int children = 8;

/// The entries of a tile stand together.
struct Entry {
    std::uint32_t sphere;
    std::array<std::uint16_t, 3> tile;

    HOST_DEVICE bool sharesTile(const Entry& other) const {
        return tile[0] == other.tile[0] && tile[1] == other.tile[1] && tile[2] == other.tile[2];
    }

    HOST_DEVICE Entry inChild(int child) const {
        Entry finer{sphere, {}};
        for (int axis = 0; axis < 3; ++axis) {
            finer.tile[axis] = static_cast<std::uint16_t>(2 * tile[axis] + (child >> axis & 1));
        }
        return finer;
    }
};

/// The lists of tiles that are 2^level voxels a side.
struct Lists {
    Grid grid;
    const Sphere* spheres;
    const Entry* entries;
    Index count;
    int level;

    HOST_DEVICE Box boxOf(const Entry& entry, int side) const {
        Box box{};
        for (int axis = 0; axis < 3; ++axis) {
            box.low[axis] = entry.tile[axis] * side;
            box.high[axis] = std::min(box.low[axis] + side, static_cast<int>(grid.size[axis])) - 1;
        }
        return box;
    }

    HOST_DEVICE Index wordsPerChild() const { return divideRoundingUp(count, 32); }
};

/// Judges one tile's spheres in their order.
struct Sieve {
    Box tile{};
    /// Of those kept, the one that holds the tile's middle deepest.
    Sphere leader{};
    Key leaderDepth = std::numeric_limits<Key>::min();
    /// Of a leader that holds the whole tile, so that no smaller sphere wins there.
    Key coveringKey = 0;

    HOST_DEVICE bool keeps(const Grid& grid, const Sphere& sphere) {
        const Box claim = sphere.claim.within(tile);
        if (sphere.key < coveringKey || claim.isEmpty() || grid.deepestIn(sphere, claim) <= 0 ||
            grid.outdoes(leader, sphere, claim)) {
            return false;
        }
        Key depth = sphere.key;
        for (int axis = 0; axis < 3; ++axis) {
            depth -=
                grid.square(axis, (tile.low[axis] + tile.high[axis]) / 2 - sphere.centre[axis]);
        }
        if (depth > leaderDepth) {
            leader = sphere;
            leaderDepth = depth;
            coveringKey = grid.holdsAll(sphere, tile) ? sphere.key : coveringKey;
        }
        return true;
    }
};

} // namespace voxcaliper::kernels::spheres
