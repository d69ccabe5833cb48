#pragma once

#include "engine/graph/operation.h"
#include "engine/registration/point_fit.h"

namespace voxcaliper {

/// From positions in the main image to those in the moving one. An edit holds the moving image's
/// voxel first, so that it stays there wherever the image is moved.
std::vector<PointPair> landmarkPairs(const HandWork& landmarks, const Geometry& moving);

/// Throws Error where only one of the two is calibrated.
void checkScalesCompare(const Geometry& main, const Geometry& moving);

/// Whether the landmarks span a plane, or in 2D a line, by at least a voxel.
bool fixesRotation(std::span<const PointPair> pairs, const Geometry& main);

struct Residuals {
    Numbers numbers;
    ShapesPtr lines;
};

/// `back` takes a position in the moving image to its new one.
Residuals residualsOf(std::span<const PointPair> pairs, const Geometry& main,
                      const std::function<Vec3(const Vec3&)>& back);

} // namespace voxcaliper
