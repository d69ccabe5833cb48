#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// How an image's values lie, which tells labels, soft masks and intensities apart. A value is
/// high from 0.9 of the largest on, and faint under 0.1 of it. Each count is of voxels that are
/// neither zero nor NaN.
struct Survey {
    Index filled = 0;
    Index whole = 0;
    Index overHalf = 0;
    Index high = 0;
    /// Of those that are not high: how many equal their next neighbours along x and y.
    Index lowInPatches = 0;
    /// Beside a zero, along x.
    Index rim = 0;
    Index faintRim = 0;
    /// On the four sides of each slice.
    Index onBorder = 0;
    double farthestFromWhole = 0;

    /// Whether the values below the high ones form even patches, as labels do.
    bool isInPatches() const { return 2 * lowInPatches >= filled - high; }
    /// Whether it has one level for "inside". Evenly spread values have a fifth there.
    bool hasPlateau() const { return 3 * high >= overHalf; }
    bool fadesOut() const { return 2 * faintRim > rim; }
};

/// Of the first channel, on the host.
Survey surveyOf(const Device& device, const Image& image, double largest);

} // namespace voxcaliper
