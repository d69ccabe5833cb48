#pragma once

#include "engine/registration/pyramid.h"
#include "engine/registration/registration.h"

/// The stages of a registration.
namespace voxcaliper::registration {

struct Pair {
    Device device;
    Pyramid fixed;
    Pyramid moving;
    /// The part of the fixed image's grid that matters.
    Geometry box;

    /// Of a picture: what it may turn about.
    std::optional<Vec3> normal() const {
        return box.isVolume() ? std::nullopt : std::optional(box.axes[2]);
    }
    /// The side of the finest voxels that both images resolve, with at most so many in the part.
    double finestSide(const Geometry& part, double voxels) const {
        return std::max(sideFor(part, voxels), moving.grid().finestSpacing());
    }
    /// What the moving image covers of the box, and a little more. The whole box where that is
    /// nothing.
    Geometry overlap(const Affine& affine) const;
};

/// Of two views on one grid.
struct Agreement {
    /// How much of the correlation of their descriptors is lost in a shift by a few voxels, up to
    /// about 1. Images that are only of a like texture lose none.
    double peak = 0;
    /// The sum of products behind the correlation, which grows with the overlap too.
    double evidence = 0;
};

Agreement agreementOf(const Device& device, const View& fixed, const View& moving);
Agreement agreementOf(Pair& pair, const Transform& transform);

/// Takes the middle of the box to that of the moving image, and a picture's plane to the other's.
Affine centring(const Pair& pair);

/// Rigid starts that are worth refining, best first, and the side at which they were found.
std::pair<std::vector<Affine>, double> searchEverywhere(Pair& pair, bool turns);

/// Improves an affine map at one resolution, so many times.
Affine refine(Pair& pair, Affine affine, const Geometry& part, double side, Motion motion,
              int rounds);

/// From the best of these starts and a search's, or without a search from the first.
Affine fitLinear(Pair& pair, const std::vector<Affine>& starts, bool searches, Motion motion);

/// Adds a field. `smoothness` is the width of its smoothing, in blocks.
Transform fitField(Pair& pair, const Affine& affine, double smoothness,
                   std::span<const PointPair> landmarks);

} // namespace voxcaliper::registration
