#include "engine/data/facing.h"

namespace voxcaliper {

Vec3 Facing::normalIn(const Geometry& grid) const {
    Vec3 normal{};
    for (int each = 0; each < 3; ++each) {
        normal =
            normal + grid.axes[each] * ((each == axis ? 1 : -slope[each]) / grid.spacing[each]);
    }
    return normalised(normal);
}

Vec3 Facing::acrossIn(const Geometry& grid) const {
    Vec3 across{};
    for (int each = 0; each < 3; ++each) {
        across[each] =
            each == axis ? 1 : -slope[each] * std::pow(grid.spacing[axis] / grid.spacing[each], 2);
    }
    return across;
}

Facing facingOf(const Geometry& grid, const Vec3& normal) {
    // Files round their directions by this much.
    constexpr double negligible = 1e-4;
    Vec3 steps{};
    for (int axis = 0; axis < 3; ++axis) {
        const double cosine = dot(normal, grid.axes[axis]);
        steps[axis] = std::abs(cosine) < negligible ? 0 : cosine * grid.spacing[axis];
    }
    Facing facing{std::ranges::max({2, 1, 0}, {}, [&](int axis) { return std::abs(steps[axis]); })};
    for (int axis = 0; axis < 3 && grid.isVolume(); ++axis) {
        facing.slope[axis] = axis == facing.axis ? 0 : -steps[axis] / steps[facing.axis];
    }
    return facing;
}

} // namespace voxcaliper
