#pragma once

#include "engine/objects/measurements.h"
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

/// The round objects of an image, best first, with those placed by hand last.
struct Objects {
    Geometry grid;
    std::vector<Ball> balls;
    std::vector<Ball> suppressed;
    /// Outside the regions, or on a border.
    std::vector<Ball> leftOut;
    std::vector<Roi> regions;
    /// Of objects of any shape, whose balls have their centres and sizes; null for round ones. A
    /// ball's row is its `detection`.
    std::shared_ptr<const Measurements> measured;

    /// NaN for a ball that has no row.
    static double valueOf(const Ball& ball, const Column& column) {
        return ball.detection < 0 ? NAN : column.values.at(ball.detection);
    }

    double distance(const Vec3& fromVoxel, const Vec3& toVoxel) const;
    /// Area in 2D.
    double volumeOf(const Ball& ball) const;
    /// The place of the ball that is nearest to being this one, if any is near enough to be taken
    /// for it. Selections and edits find their object again by this.
    std::optional<std::size_t> find(const Ball& wanted) const;
    /// The same for a detection of another size around the same centre, such as the inner edge of
    /// a ring.
    std::optional<std::size_t> findOtherEdge(const Ball& wanted) const;
    /// The ball that holds the point, or misses it by up to `slack`, and whose rim is nearest.
    /// Among labels, the one at the point.
    std::optional<std::size_t> at(const Vec3& voxel, double slack) const;
};

using ObjectsPtr = std::shared_ptr<const Objects>;

} // namespace voxcaliper
