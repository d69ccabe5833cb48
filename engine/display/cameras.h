#pragma once

#include "engine/data/shapes.h"
#include "engine/display/figure_plan.h"
#include "engine/display/planes.h"

namespace voxcaliper {

enum class Layout { Four, Large, LightBox, SideBySide, Checkerboard, Swipe, TwoColours };
enum class Slab { Off, Maximum, Minimum, Mean };

/// As projects spell them.
constexpr auto namesOf(Layout /*any*/) {
    return std::array{"four",         "large", "light box",  "side by side",
                      "checkerboard", "swipe", "two colours"};
}
constexpr auto namesOf(Slab /*any*/) {
    return std::array{"off", "mip", "minip", "mean"};
}

/// What the user has chosen for all views.
struct Viewing {
    /// Absent while the planes follow the image's axes.
    std::optional<Normals> normals;
    Slab slab = Slab::Off;
    /// In the main image's unit.
    double slabThickness = 0;
    Layout layout = Layout::Four;
    /// The Plane that is large, that fills the light box or that is shown twice; 3 for the 3D view.
    int mainView = 2;
    /// Slices from one picture of the light box to the next.
    int lightBoxStep = 1;
    /// From 0 to 1: where the swipe stands, or how large the squares are.
    double compareShare = 0.5;
    /// What the 3D view keeps, in the main image's voxels.
    std::optional<Bounds> crop;
    bool hasAmbientOcclusion = true;

    bool operator==(const Viewing&) const = default;
};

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
    int cutPlane = 3;
    double cutShare = 0.5;
    /// The name of a view; empty for all.
    std::string maximised;
    bool showsCrosshair = true;
    bool showsOverlays = true;
    Viewing viewing;
    /// The last one that the user saved.
    std::optional<FigurePlan> figure;
};

} // namespace voxcaliper
