#pragma once

#include "engine/data/geometry.h"

namespace voxcaliper {

struct PrincipalAxes {
    /// Highest first.
    Vec3 values;
    /// Of the highest.
    Vec3 direction;
};

/// The eigenvalues of a symmetric matrix.
PrincipalAxes principalAxesOf(std::array<Vec3, 3> matrix);

} // namespace voxcaliper
