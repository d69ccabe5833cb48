#pragma once

#include "engine/detections/review.h"

namespace voxcaliper {

/// A detection or a true object, as it is drawn over its image.
struct ShownBox {
    enum class Look { Suppressed, Ignored, Miss, FalseAlarm, Hit, Unjudged };

    Look look;
    /// Its corners, in voxel coordinates.
    Vec3 low{};
    Vec3 high{};
    std::int32_t category = 0;
    /// NaN for a true object.
    double score = NAN;
    /// Around its mask and that one's holes, in voxel coordinates.
    Polygon outline;
    /// The centre of the one that suppressed it.
    Vec3 suppressor{};
    /// Of an oriented box, in voxel coordinates; else empty.
    kernels::Ring corners;
};

struct ShownBoxes {
    /// In the order of their looks, which is that of drawing.
    std::vector<ShownBox> boxes;
    std::vector<std::string> notices;
};

/// Of an item whose image has this size.
ShownBoxes boxesOver(const Review& review, const Item& item, const Size3& size);

/// The same as boxes, with their masks, for the views.
Shapes shapesOver(const Review& review, const Item& item, const Geometry& grid,
                  std::vector<std::string>& notices);

} // namespace voxcaliper
