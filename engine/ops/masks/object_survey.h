#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// What a first look at an image of separate objects shows.
struct ObjectSurvey {
    /// The smoothing that quiets the noise and suits the objects' size, in the finest voxels.
    double sigmaVoxels = 1;
    bool areDark = false;
    /// Whether no outline outlasts smoothing.
    bool isOnlyNoise = false;
};

/// The first channel, with hot and dead pixels brought into the range of the rest. Smoothing would
/// otherwise spread each into an object.
Image withOutliersClamped(const Device& device, const Image& image);

/// Of the first channel.
ObjectSurvey surveyObjects(const Device& device, const Image& image);

} // namespace voxcaliper
