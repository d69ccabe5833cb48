#pragma once

#include "ui/views/scene.h"

namespace voxcaliper::ui {

/// A line of sight in the 3D view, and the plane beyond which all is cut away.
struct Sight {
    Vec3 eye{};
    /// 1 long.
    Vec3 direction{};
    Vec3 cutPoint{};
    Vec3 cutNormal{};
};

struct Pick {
    /// Just within what was hit.
    Vec3 position{};
    /// Empty for a ball.
    Ref layer;
    /// 0 where that layer has no labels.
    double label = 0;
};

/// The nearest thing that is opaque, or else the nearest that is translucent, or else the brightest
/// voxel of a projection.
std::optional<Pick> pickIn(const Subject& subject, const Sight& sight);

} // namespace voxcaliper::ui
