#include "engine/data/edit.h"

#include "engine/data/grids.h"

namespace voxcaliper {

Edit carriedOver(Edit edit, const Geometry& from, const Geometry& to) {
    if (shareVoxels(from, to)) {
        return edit;
    }
    for (Vec3& point : edit.points) {
        point = carriedOver(point, from, to);
    }
    edit.radius *= unitRatio(from, to) * from.spacing[0] / to.spacing[0];
    const auto alignment = [&](const Vec3& axis) {
        return std::abs(dot(axis, from.axes.at(edit.axis)));
    };
    edit.axis =
        static_cast<int>(std::ranges::max_element(to.axes, {}, alignment) - to.axes.begin());
    return edit;
}

} // namespace voxcaliper
