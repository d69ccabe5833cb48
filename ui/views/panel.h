#pragma once

#include "ui/views/scene.h"

#include <QSize>

namespace voxcaliper::ui {

/// One view as a part of a figure. Its lengths are in logical pixels.
struct Panel {
    /// A Plane, or 3 for the 3D view.
    int view = 2;
    QSize size;
    /// Rendered pixels to a logical one.
    double scale = 1;
    /// Of a slice.
    Vec3 centre{};
    double unitsPerPixel = 1;
    /// Of two side by side.
    bool isSecondScan = false;
    /// Of the 3D view, which comes near enough to be filled by these positions, if there are any.
    Cameras::Volume pose;
    std::vector<Vec3> framed;
    /// One of the many frames of a turntable.
    bool isTurning = false;
    bool hasScaleBar = true;
    bool hasDirections = true;
    bool isOnWhite = false;
};

} // namespace voxcaliper::ui
