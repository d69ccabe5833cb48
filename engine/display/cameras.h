#pragma once

#include "kernels/runtime/grid.h"

#include <string>

namespace voxcaliper {

/// How the views look at the main image, in its positions. Moving them is no undo step.
struct Cameras {
    /// Relative to the view that fits the image, so that it suits any window size.
    struct Slice {
        Vec3 offset{};
        double magnification = 1;
    };
    struct Volume {
        Vec3 position{};
        Vec3 focus{};
        Vec3 up{};
    };

    Vec3 crosshair{};
    /// Sagittal, coronal and axial.
    std::array<Slice, 3> slices{};
    Volume volume;
    /// One of those three, or 3 for none.
    int cutPlane = 2;
    double cutShare = 0.5;
    /// The name of a view; empty for all.
    std::string maximised;
    bool showsCrosshair = true;
    bool showsOverlays = true;
};

} // namespace voxcaliper
