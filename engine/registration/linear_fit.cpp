#include "engine/data/grids.h"
#include "engine/registration/fitting.h"

namespace voxcaliper::registration {

namespace {

/// Each step from one resolution to the next.
constexpr double levelRatio = 2;

/// Nothing where the moving image covers none of it.
std::optional<Geometry> coveredPart(const Geometry& box, const Geometry& moving,
                                    const Affine& affine) {
    const auto [low, high] =
        boundsThrough(moving, Affine::placing(box).inverse().after(affine.inverse()));
    Voxel first{};
    Voxel last{};
    for (int axis = 0; axis < (box.isVolume() ? 3 : 2); ++axis) {
        const double more = (high[axis] - low[axis]) / 10;
        const auto end = static_cast<double>(box.size[axis] - 1);
        first[axis] = std::llround(std::clamp(low[axis] - more, 0.0, end));
        last[axis] = std::llround(std::clamp(high[axis] + more, 0.0, end));
        if (last[axis] <= first[axis]) {
            return std::nullopt;
        }
    }
    return partOf(box, first, last);
}

/// One turn of expectation and maximisation: the map that the blocks pull `change` to.
Affine pulled(const Pair& pair, const kernels::BlockMatches& matches, const Geometry& grid,
              const Place& blockSize, const Affine& change, float spread, Motion motion) {
    const Index count = voxelCount(matches.size());
    const Affine placing = Affine::placing(grid);
    const Affine inVoxels = placing.inverse().after(change).after(placing);
    const auto centreOf = [&](Index block) {
        Vec3 centre = asPoint(voxelAt(matches.size(), block));
        std::ranges::transform(centre, blockSize, centre.begin(),
                               [](double at, int side) { return (at + 0.5) * side - 0.5; });
        return centre;
    };
    std::vector<float> expected(3 * count);
    for (Index i = 0; i < count; ++i) {
        const Vec3 shift = inVoxels(centreOf(i)) - centreOf(i);
        for (int axis = 0; axis < 3; ++axis) {
            expected[axis * count + i] = static_cast<float>(shift[axis]);
        }
    }
    const Buffer shifts = pair.device.upload(expected);
    const Buffer pulls = pair.device.allocate<kernels::Pull>(count);
    const float* first = shifts.data<float>();
    matches.pulls(pair.device, {first, first + count, first + 2 * count}, spread,
                  pulls.data<kernels::Pull>());
    std::vector<PointPair> points;
    points.reserve(count);
    for (const auto& [step, weight] : pair.device.download<kernels::Pull>(pulls)) {
        const Vec3 centre = centreOf(std::ssize(points));
        points.push_back(
            {placing(centre), placing(inVoxels(centre) + Vec3{step[0], step[1], step[2]}), weight});
    }
    return motion == Motion::Shift   ? shiftFit(points)
           : motion == Motion::Rigid ? rigidFit(points, pair.normal())
                                     : affineFit(points, grid.coarsestSpacing());
}

} // namespace

Geometry Pair::overlap(const Affine& affine) const {
    return coveredPart(box, moving.grid(), affine).value_or(box);
}

Affine refine(Pair& pair, Affine affine, const Geometry& part, double side, Motion motion,
              int rounds) {
    constexpr Index mostBlocks = 3000;
    const Geometry grid = coarsened(part, side);
    const View fixed = pair.fixed.view(side, grid, {});
    const double voxelsEach = static_cast<double>(voxelCount(grid.size)) / mostBlocks;
    const int across = grid.isVolume() ? std::max<int>(3, static_cast<int>(std::cbrt(voxelsEach)))
                                       : std::max<int>(6, static_cast<int>(std::sqrt(voxelsEach)));
    const Place blockSize{across, across, grid.isVolume() ? across : 1};
    for (int round = 0; round < rounds; ++round) {
        const View moving = pair.moving.view(side, grid, {.affine = affine});
        const kernels::BlockMatches matches(pair.device, fixed.described(), moving.described(),
                                            blockSize, false);
        Affine change;
        for (const float spread : {1.5F, 1.2F, 1.0F, 0.8F, 0.7F}) {
            change = pulled(pair, matches, grid, blockSize, change, spread, motion);
        }
        affine = affine.after(change);
        if (farthestApart(grid, change, {}) < 0.03 * side) {
            break;
        }
    }
    return affine;
}

namespace {

/// The best of the starts, and the side that it has been refined at.
std::pair<Affine, double> bestStart(Pair& pair, std::vector<Affine> starts, Motion motion) {
    const auto [found, side] = searchEverywhere(pair, motion != Motion::Shift);
    starts.insert(starts.end(), found.begin(), found.end());
    const double finer = std::max(side / 1.6, pair.finestSide(pair.box, 1e5));
    const Geometry grid = coarsened(pair.box, finer);
    const View fixed = pair.fixed.view(finer, grid, {});
    Affine best = starts.back();
    double most = -infinity;
    std::vector<Affine> tried;
    for (Affine start : starts) {
        const bool isAslant = pair.normal() && std::abs(dot(start.turned(pair.box.axes[2]),
                                                            pair.moving.grid().axes[2])) < 1 - 1e-6;
        if (isAslant || !coveredPart(pair.box, pair.moving.grid(), start)) {
            continue;
        }
        start = refine(pair, start, pair.box, side, std::min(motion, Motion::Rigid), 3);
        if (std::ranges::any_of(tried, [&, near = side](const Affine& other) {
                return farthestApart(pair.box, other, start) < near;
            })) {
            continue;
        }
        tried.push_back(start);
        start = refine(pair, start, pair.box, finer, motion, 2);
        const double evidence =
            agreementOf(pair.device, fixed, pair.moving.view(finer, grid, {.affine = start}))
                .evidence;
        // An earlier one is the likelier, so it wins a near tie.
        if (evidence > most) {
            best = start;
            most = evidence + 0.03 * std::abs(evidence);
        }
    }
    return {best, finer};
}

} // namespace

Affine fitLinear(Pair& pair, const std::vector<Affine>& starts, bool searches, Motion motion) {
    constexpr double voxelsAtStart = 3e4;
    constexpr double mostVoxels = 3e5;
    auto [affine, side] =
        searches
            ? bestStart(pair, starts, motion)
            : std::pair(starts.at(0), pair.finestSide(pair.overlap(starts.at(0)), voxelsAtStart));
    for (side /= searches && motion != Motion::Affine ? levelRatio : 1;; side /= levelRatio) {
        const Geometry part = pair.overlap(affine);
        const double finest = pair.finestSide(part, mostVoxels);
        if (side < 1.3 * finest) {
            return refine(pair, affine, part, finest, motion, 3);
        }
        affine = refine(pair, affine, part, side, motion, 6);
    }
}

} // namespace voxcaliper::registration
