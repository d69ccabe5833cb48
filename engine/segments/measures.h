#pragma once

#include "engine/annotations/annotation.h"
#include "engine/data/image.h"
#include "engine/data/table.h"

namespace voxcaliper {

struct SegmentMeasures {
    /// Area in 2D.
    double volume = 0;
    /// Of the finite values; NaN where there are none.
    double mean = 0;
    /// Between voxel centres.
    double longest = 0;
    /// Likewise within one slice, which in a patient is an axial one, as RECIST asks.
    double longestInSlice = 0;
    bool isOnBorder = false;
};

/// `values` has one channel, on the mask's grid.
SegmentMeasures measuresOf(const Slices& mask, const Image& values);

/// A row for each object.
Table segmentTable(const Segments& segments, const Image& values);

} // namespace voxcaliper
