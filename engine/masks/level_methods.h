#pragma once

#include "kernels/histogram/histogram.h"

/// Thresholds from a histogram whose first and last bins are not empty. Each gives the centre of
/// the last bin below the threshold, or a value within that bin or the next.
namespace voxcaliper {

/// The least cross entropy (Li and Tam, 1998), with the lowest value taken as 0.
double liLevel(const kernels::Histogram& histogram);

/// The bin farthest below the line from the peak to the end of the longer tail (Zack, 1977).
double triangleLevel(const kernels::Histogram& histogram);

/// The greatest entropic correlation (Yen, Chang and Chang, 1995).
double yenLevel(const kernels::Histogram& histogram);

double meanLevel(const kernels::Histogram& histogram);

/// Two thirds of the way from Otsu's level, which misses dim objects, to Li's, which takes in their
/// halo. Li's is measured from the background's end.
double objectLevel(const kernels::Histogram& histogram, bool areObjectsDark);

} // namespace voxcaliper
