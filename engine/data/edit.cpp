#include "engine/data/edit.h"

#include "engine/data/grids.h"

namespace voxcaliper {

Edit Edit::facing(const Facing& plane) const {
    Edit turned = *this;
    turned.axis = plane.axis;
    turned.slope = plane.isOblique() ? std::optional(plane.slope) : std::nullopt;
    return turned;
}

Edit carriedOver(Edit edit, const Geometry& from, const Geometry& to) {
    if (shareVoxels(from, to)) {
        return edit;
    }
    for (Vec3& point : edit.points) {
        point = carriedOver(point, from, to);
    }
    edit.radius *= unitRatio(from, to) * from.spacing[0] / to.spacing[0];
    return edit.facing(facingOf(to, edit.facing().normalIn(from)));
}

} // namespace voxcaliper
