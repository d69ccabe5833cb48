#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/value_range.h"

namespace voxcaliper::kernels {

/// With no values, `minimum` is infinity and `maximum` its negative.
struct Statistics {
    Index count = 0;
    double minimum = infinity;
    double maximum = -infinity;
    double sum = 0;

    double mean() const { return count > 0 ? sum / static_cast<double>(count) : 0; }
    void add(const Statistics& other);
};

constexpr ValueRange finiteValues{std::numeric_limits<double>::lowest(),
                                  std::numeric_limits<double>::max()};

/// Statistics of the values within `range`. Sums are taken in a fixed order, so runs repeat.
Statistics statistics(const Device& device, const Pixels& pixels,
                      const ValueRange& range = finiteValues);

constexpr int maxBins = 4096;

/// Equal bins from `start`. Integers get a whole number of values to a bin, edged at halves.
struct Histogram {
    double start = 0;
    double binWidth = 1;
    std::vector<Index> counts;

    double centre(Index bin) const { return start + (static_cast<double>(bin) + 0.5) * binWidth; }
};

/// Counts the values within `range`, which must be finite, in at most `maxBins` bins.
Histogram histogram(const Device& device, const Pixels& pixels, const ValueRange& range);

/// The bin edge that maximises the variance between the two classes (Otsu, 1979). Where empty
/// bins lie between them it is the middle of the gap.
double otsuLevel(const Histogram& histogram);

/// The centre of the bin that holds the value with `share` of all values at or below it.
double quantile(const Histogram& histogram, double share);

} // namespace voxcaliper::kernels
