#pragma once

#include "engine/scoring/set.h"

namespace voxcaliper::detections {

/// Where a table has its boxes.
struct BoxColumns {
    /// What the numbers are: two along each axis, or else x and y of four corners.
    enum class Form { Ends, LowAndSide, CentreAndSide, Corners };

    Form form = Form::Ends;
    /// Empty where the headings name no box. An angle comes last.
    std::vector<std::size_t> places;
    /// The angle's unit in radians; 0 without one.
    double angleUnit = 0;

    bool isVolume() const { return places.size() == 6; }
    /// From the numbers in those places.
    DetectedBox boxOf(std::span<const double> numbers) const;
    /// Empty for an upright box.
    kernels::Ring cornersOf(std::span<const double> numbers) const;
};

/// Throws Error where the headings leave open what they mean.
BoxColumns boxColumnsOf(const Sheet& sheet);

/// Throws Error where a column turns the boxes, and does not say in which unit and direction.
void checkHasNoBareAngle(const Sheet& sheet, const BoxColumns& columns);

std::optional<std::size_t> scoreColumnOf(const Sheet& sheet);

/// The box's and then the score's.
std::vector<std::size_t> numberColumnsOf(const Sheet& sheet);

} // namespace voxcaliper::detections
