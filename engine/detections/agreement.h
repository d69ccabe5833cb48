#pragma once

#include "engine/scoring/set.h"

/// Whether the detections and the truth speak of the same images, classes and coordinates.
namespace voxcaliper::detections {

/// The true object of any class that the box overlaps most, from `least`; else null.
const Detection* trueObjectAt(const DetectionSet& set, std::int32_t image, const DetectedBox& box,
                              double least = 0.5);

/// What the readers met that may be a mismatch.
struct Misgivings {
    /// The first that the truth does not list; empty for none.
    std::string unknownImage;
    /// Some detections whose category the truth does not list, with its id.
    std::vector<std::pair<Detection, std::string>> strays;
    /// Whether YOLO's numbers were taken for the categories in the order of their ids.
    bool hasNoNames = false;
};

/// Throws Error, with the bare cause, where the numbers would tell of a mismatch between the two
/// files and not of the detector.
void checkAgreement(const DetectionSet& set, const Misgivings& misgivings);

/// Turns coordinates from 0 to 1 into pixels. `sizeOf` gives 0 for an image that is not there.
/// Throws Error where only one of the two files is in pixels, and that cannot be done.
void convertShares(DetectionSet& set, const std::function<Size3(const DetectedImage&)>& sizeOf);

} // namespace voxcaliper::detections
