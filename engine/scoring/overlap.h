#pragma once

#include "engine/scoring/set.h"

/// Intersections over unions. With a crowd, the intersection is divided by the first one's size.
namespace voxcaliper {

inline double overlapOf(const DetectedBox& found, const DetectedBox& truth, bool isCrowd = false) {
    double both = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const double shared =
            std::min(found.low[axis] + found.size[axis], truth.low[axis] + truth.size[axis]) -
            std::max(found.low[axis], truth.low[axis]);
        if (shared <= 0) {
            return 0;
        }
        both *= shared;
    }
    return both / (isCrowd ? found.volume() : found.volume() + truth.volume() - both);
}

/// The convex hull of four points that come in any order.
BoxCorners cornersAround(const kernels::Ring& points);
DetectedBox boxAround(const kernels::Ring& points);
double areaOf(const BoxCorners& corners);
double overlapOf(const BoxCorners& found, const BoxCorners& truth, bool isCrowd = false);

/// An object as masks are compared: its own mask, or else its box filled as pycocotools does.
class MaskOf {
public:
    MaskOf(const DetectionList& list, const Detection& object, const DetectedImage& image);

    double overlapWith(const MaskOf& other, bool otherIsCrowd = false) const;
    /// Of its pixels, which the object's own box need not hold.
    DetectedBox bounds() const;

private:
    std::shared_ptr<const Runs> runs_;
    Index height_;
};

} // namespace voxcaliper
