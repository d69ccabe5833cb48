#include "engine/registration/registration.h"

#include "engine/data/grids.h"
#include "engine/registration/fitting.h"
#include "kernels/labels/measure.h"

#include <fmt/format.h>

namespace voxcaliper::registration {

namespace {

Pair wholePairOf(const Device& device, const Problem& problem, double sidesAway = 0) {
    Pair pair{device,
              {device, problem.fixed, problem.faintest},
              {device, problem.moving, problem.faintest},
              problem.fixed.geometry};
    if (problem.fromLeftOut) {
        pair.moving.keepAwayFrom(*problem.fromLeftOut, sidesAway);
    }
    return pair;
}

void limitFixed(Pair& pair, const Image& mask) {
    constexpr Index around = 4;
    const Geometry& grid = mask.geometry;
    kernels::Extent box =
        kernels::extentsOf(pair.device, {mask.pixels(pair.device), grid.size, 1}).at(1);
    for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] = std::max(box.low[axis] - around, Index{0});
        box.high[axis] = std::min(box.high[axis] + around, grid.size[axis] - 1);
    }
    pair.box = partOf(grid, box.low, box.high);
    pair.fixed.limitTo(mask);
}

/// Sections shrink, so that no rigid fit makes their details agree, though one is the best.
LinearFit nearestRigid(LinearFit fit, const Pair& pair) {
    const Geometry part = pair.overlap(fit.affine);
    std::vector<PointPair> corners;
    corners.reserve(8);
    for (const Vec3& corner : part.corners()) {
        corners.push_back({corner, fit.rough.inverse()(fit.affine(corner))});
    }
    const Affine rigid = fit.rough.after(rigidFit(corners, pair.normal()));
    fit.leftOver = farthestApart(part, rigid, fit.affine);
    fit.affine = rigid;
    return fit;
}

LinearFit fitIn(Pair& pair, const Problem& problem, Motion motion) {
    LinearFit fit{.rough = centring(pair)};
    // Where their files place them is the likeliest start, unless the user has said otherwise.
    std::vector<Affine> starts{problem.start.value_or(Affine())};
    if (std::vector<PointPair> pairs = problem.landmarks; !pairs.empty()) {
        for (PointPair& own : pairs) {
            own.to = fit.rough.inverse()(own.to);
        }
        starts.front() = fit.rough = fit.rough.after(
            motion == Motion::Shift ? shiftFit(pairs) : rigidFit(pairs, pair.normal()));
    }
    const bool searches = !problem.startsFromLandmarks && !problem.start;
    if (problem.inFixed && searches) {
        // A small region alone may well match in several places.
        starts.insert(starts.begin(),
                      fitLinear(pair, starts, true, std::min(motion, Motion::Rigid)));
    }
    if (problem.inFixed) {
        limitFixed(pair, *problem.inFixed);
    }
    fit.affine = fitLinear(pair, starts, searches, motion);
    fit.agreement = agreementOf(pair, {.affine = fit.affine}).peak;
    if (const double least = usualLeastAgreement(pair.box);
        motion == Motion::Rigid && !problem.inFixed && !problem.start && fit.agreement < least) {
        const LinearFit looser = fitIn(pair, problem, Motion::Affine);
        return looser.flaw(least).empty() ? nearestRigid(looser, pair) : fit;
    }
    return fit;
}

} // namespace

std::string LinearFit::flaw(double leastAgreement) const {
    constexpr double mostStretch = 1.6;
    if (agreement < leastAgreement) {
        return fmt::format("they agree by only {:.2f}, and unrelated images reach up to {:.2f}",
                           agreement, leastAgreement);
    }
    for (const Vec3& column : affine.columns) {
        if (const double scale = length(column);
            leastAgreement > 0 &&
            (std::max(scale, 1 / scale) > mostStretch || affine.determinant() <= 0)) {
            return "the best fit distorts one of them far too much";
        }
    }
    return {};
}

double usualLeastAgreement(const Geometry& fixed) {
    // Outlines of different organs can be brought to agree more than those in two pictures.
    return fixed.isVolume() ? 0.35 : 0.15;
}

LinearFit fitLinearly(const Device& device, const Problem& problem, Motion motion) {
    Pair pair = wholePairOf(device, problem);
    return fitIn(pair, problem, motion);
}

BentFit deform(const Device& device, const Problem& problem, const LinearFit& linear,
               double smoothness) {
    // A field would push away any edge that it can see: three voxels far, and two more by a shift.
    Pair pair = wholePairOf(device, problem, 5);
    if (problem.inFixed) {
        limitFixed(pair, *problem.inFixed);
    }
    BentFit fit{fitField(pair, linear.affine, smoothness, problem.landmarks), linear};
    fit.linear.agreement =
        std::max(linear.agreement, agreementOf(pair, fit.transform).peak * 2 / 3);
    fit.transform.grid = problem.fixed.geometry;
    return fit;
}

} // namespace voxcaliper::registration
