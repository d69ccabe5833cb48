#pragma once

#include "engine/registration/transform.h"

#include <span>

/// Weighted least-squares fits of each pair's first position to its second.
namespace voxcaliper {

struct PointPair {
    Vec3 from;
    Vec3 to;
    double weight = 1;
};

Affine shiftFit(std::span<const PointPair> pairs);

/// Horn, 1987. With a `normal` it turns only about that. Of equally good turns it takes the
/// smallest.
Affine rigidFit(std::span<const PointPair> pairs, const std::optional<Vec3>& normal);

/// It leaves alone a direction along which the points spread by much less than `least`.
Affine affineFit(std::span<const PointPair> pairs, double least);

} // namespace voxcaliper
