#pragma once

#include <array>
#include <string>

namespace voxcaliper {

enum class FigureArea { AsShown, Whole, Objects, CropBox };

/// As projects spell them.
constexpr auto namesOf(FigureArea /*any*/) {
    return std::array{"as shown", "whole", "objects", "crop box"};
}

/// What a figure shows, and how large it is.
struct FigurePlan {
    /// The task that it was made for; under another it does not hold.
    std::string task;
    /// Sagittal, coronal, axial and 3D.
    std::array<bool, 4> views{};
    FigureArea area = FigureArea::AsShown;
    /// Whether the slices go through the place that the result points to, and not the crosshair.
    bool goesThroughHighlight = false;
    double widthMm = 170;
    double dpi = 300;
    bool hasScaleBars = true;
    /// Each panel's A, B and C, and its plane and directions.
    bool hasLetters = true;
    bool hasDirections = true;
    bool hasLegend = true;
    bool hasAnswers = true;
    bool hasPlot = false;
    /// Behind the 3D view.
    bool isOnWhite = true;

    bool operator==(const FigurePlan&) const = default;
};

constexpr double narrowestFigureMm = 30;
constexpr double widestFigureMm = 600;
constexpr double lowestFigureDpi = 50;
constexpr double highestFigureDpi = 1200;

} // namespace voxcaliper
