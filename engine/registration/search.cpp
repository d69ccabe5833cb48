#include "engine/registration/fitting.h"

#include <numbers>

namespace voxcaliper::registration {

namespace {

/// A picture may lie any way round. A patient turns by less, or lies on the other side.
std::vector<Vec3> turnsFor(const Geometry& grid) {
    constexpr double degree = std::numbers::pi / 180;
    std::vector<Vec3> turns;
    for (int step = 0; step < 30 && !grid.isVolume(); ++step) {
        turns.push_back(grid.axes[2] * (12 * degree * step));
    }
    for (int i = 0; i < 27 && grid.isVolume(); ++i) {
        const Vec3 steps = asPoint(voxelAt({3, 3, 3}, i)) - Vec3{1, 1, 1};
        if (dot(steps, steps) < 3) {
            turns.push_back(steps * (20 * degree));
        }
    }
    if (grid.isVolume()) {
        turns.push_back({0, 0, 180 * degree});
    }
    return turns;
}

/// With the lattice's voxels and axes, around an image as a map places it.
Geometry latticeAround(Geometry lattice, const Geometry& image, const Affine& placed) {
    const auto [low, high] = boundsThrough(image, Affine::placing(lattice).inverse().after(placed));
    const int axes = lattice.isVolume() ? 3 : 2;
    Vec3 first{};
    for (int axis = 0; axis < axes; ++axis) {
        first[axis] = std::ceil(low[axis]);
        lattice.size[axis] =
            std::max<Index>(std::llround(std::floor(high[axis]) - first[axis]) + 1, 2);
    }
    lattice.origin = lattice.positionOf(first);
    return lattice;
}

struct Start {
    Affine affine;
    Index score;
};

/// The best shift under one turn, and the best that lies apart from that.
void addBestShifts(Pair& pair, const View& fixed, double side, const Affine& turned,
                   std::vector<Start>& starts) {
    const Geometry lattice = latticeAround(fixed.grid, pair.moving.grid(), turned.inverse());
    const View moving = pair.moving.view(side, lattice, {.affine = turned});
    // At least a third of the shorter of the two overlaps along each axis.
    Place first{};
    Size3 shifts{};
    for (int axis = 0; axis < 3; ++axis) {
        const Index least =
            divideRoundingUp(std::min(fixed.grid.size[axis], lattice.size[axis]), 3);
        first[axis] = static_cast<int>(least - fixed.grid.size[axis]);
        shifts[axis] = lattice.size[axis] - least - first[axis] + 1;
    }
    std::vector<Index> scores =
        kernels::correlate(pair.device, fixed.described(), moving.described(), first, shifts);
    for (int place = 0; place < 2; ++place) {
        const auto best = std::ranges::max_element(scores);
        const Vec3 at = asPoint(voxelAt(shifts, best - scores.begin()));
        const Vec3 onLattice = lattice.positionOf(at + asPoint({first[0], first[1], first[2]}));
        starts.push_back({turned.after(Affine::shift(onLattice - fixed.grid.origin)), *best});
        for (Index i = 0; i < std::ssize(scores); ++i) {
            const Vec3 gap = asPoint(voxelAt(shifts, i)) - at;
            scores[i] = dot(gap, gap) < 9 ? std::numeric_limits<Index>::min() : scores[i];
        }
    }
}

} // namespace

Affine centring(const Pair& pair) {
    const Geometry& moving = pair.moving.grid();
    Affine affine;
    if (!pair.box.isVolume() && std::abs(dot(pair.box.axes[2], moving.axes[2])) < 1 - 1e-6) {
        affine = Affine{moving.axes}.after(Affine{pair.box.axes}.inverse());
    }
    affine.offset = moving.centre() - affine.turned(pair.box.centre());
    return affine;
}

std::pair<std::vector<Affine>, double> searchEverywhere(Pair& pair, bool turns) {
    // The work is the product of the two images' voxels.
    const double mostWork = pair.box.isVolume() ? 1.2e7 : 8e6;
    constexpr std::size_t mostStarts = 4;
    const auto voxelsAt = [](const Geometry& grid, double side) {
        return static_cast<double>(voxelCount(coarsened(grid, side).size));
    };
    double side = pair.finestSide(pair.box, mostWork);
    while (voxelsAt(pair.box, side) * voxelsAt(pair.moving.grid(), side) > mostWork) {
        side *= 1.02;
    }
    const View fixed = pair.fixed.view(side, coarsened(pair.box, side), {});
    std::vector<Start> starts;
    for (const Vec3& turn : turns ? turnsFor(pair.box) : std::vector<Vec3>(1)) {
        addBestShifts(pair, fixed, side,
                      centring(pair).after(Affine::turn(turn, pair.box.centre())), starts);
    }
    std::ranges::stable_sort(starts, std::greater(), &Start::score);
    std::vector<Affine> best;
    for (const Start& start : starts) {
        const auto isNear = [&](const Affine& other) {
            return farthestApart(pair.box, other, start.affine) < 4 * side;
        };
        if (best.size() < mostStarts && std::ranges::none_of(best, isNear)) {
            best.push_back(start.affine);
        }
    }
    return {best, side};
}

} // namespace voxcaliper::registration
