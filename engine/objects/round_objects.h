#pragma once

#include "engine/data/shapes.h"
#include "engine/objects/roi.h"
#include "kernels/circles/circles.h"

#include <cmath>

namespace voxcaliper {

/// A circle, or a sphere in a volume.
struct Ball {
    /// In voxels.
    Vec3 centre{};
    /// In the grid's unit.
    double radius = 0;
    /// From 0 to 1; NaN for one that was placed by hand.
    double score = std::numeric_limits<double>::quiet_NaN();
    /// As the kernel's Circle has them.
    int sign = 0;
    kernels::RimBits supported{};
    kernels::RimBits visible{};
    /// The first region that holds its centre, from 1; 0 for none.
    int region = 0;
    /// Its place among the detections. One placed by hand has that of the one it stands for, or -1.
    int detection = -1;
    /// Of a suppressed one, the `detection` that won.
    int suppressor = -1;

    bool isManual() const { return std::isnan(score); }
};

/// What the steps that find, suppress and count circles hand on to each other, as the details of
/// their shapes. The balls are best first, with those placed by hand last.
struct RoundObjects {
    Geometry grid;
    std::vector<Ball> balls;
    std::vector<Ball> suppressed;
    /// Outside the regions, or on a border.
    std::vector<Ball> leftOut;
    std::vector<Roi> regions;
    /// Where other shapes are counted as balls of their size, those shapes; otherwise null. A
    /// ball's row
    /// there is its `detection`.
    ShapesPtr others;

    /// Area in 2D.
    double volumeOf(const Ball& ball) const;
    /// The place of the ball that is nearest to being this one, if any is near enough to be taken
    /// for it. Edits find their object again by this.
    std::optional<std::size_t> find(const Ball& wanted) const;
    /// The same for a detection of another size around the same centre, such as the inner edge of
    /// a ring.
    std::optional<std::size_t> findOtherEdge(const Ball& wanted) const;
};

/// Where the shapes are no circles, each stands as a ball of its diameter.
std::shared_ptr<const RoundObjects> roundObjectsOf(const ShapesPtr& shapes);

/// A row for each ball. The regions, and the balls that are left out, are drawn with them.
ShapesPtr shapesOf(RoundObjects objects);

Ball carriedOver(Ball ball, const Geometry& from, const Geometry& to);

} // namespace voxcaliper
