#include "engine/masks/level_methods.h"

#include <cmath>
#include <numeric>

namespace voxcaliper {

namespace level_methods {
namespace {

/// In bins.
double meanOf(const kernels::Histogram& histogram, Index begin, Index end) {
    double count = 0;
    double sum = 0;
    for (Index bin = begin; bin < end; ++bin) {
        count += static_cast<double>(histogram.counts[bin]);
        sum += static_cast<double>(histogram.counts[bin] * bin);
    }
    return count > 0 ? sum / count : 0;
}

double valueAt(const kernels::Histogram& histogram, double bin) {
    return histogram.centre(0) + bin * histogram.binWidth;
}

/// The histogram of the negated values.
kernels::Histogram mirrored(kernels::Histogram histogram) {
    histogram.start =
        -histogram.start - static_cast<double>(histogram.counts.size()) * histogram.binWidth;
    std::ranges::reverse(histogram.counts);
    return histogram;
}

} // namespace
} // namespace level_methods

double liLevel(const kernels::Histogram& histogram) {
    using namespace level_methods;
    constexpr int mostRounds = 1000;
    const Index bins = std::ssize(histogram.counts);
    double level = meanOf(histogram, 0, bins);
    for (int round = 0; round < mostRounds; ++round) {
        const Index firstAbove = static_cast<Index>(level) + 1;
        const double below = meanOf(histogram, 0, firstAbove);
        const double above = meanOf(histogram, firstAbove, bins);
        if (below == 0 || above == 0) {
            break;
        }
        level = (above - below) / std::log(above / below);
        if (static_cast<Index>(level) + 1 == firstAbove) {
            break;
        }
    }
    return valueAt(histogram, level);
}

double triangleLevel(const kernels::Histogram& histogram) {
    const std::vector<Index>& counts = histogram.counts;
    const Index last = std::ssize(counts) - 1;
    const Index peak = std::ranges::max_element(counts) - counts.begin();
    const bool isTailHigh = peak < last - peak;
    const Index length = isTailHigh ? last - peak : peak;
    Index best = isTailHigh ? last : 0;
    Index deepest = std::numeric_limits<Index>::min();
    for (Index step = 0; step < length; ++step) {
        const Index bin = isTailHigh ? last - step : step;
        if (const Index depth = counts[peak] * step - length * counts[bin]; depth > deepest) {
            deepest = depth;
            best = bin;
        }
    }
    return histogram.centre(best);
}

double yenLevel(const kernels::Histogram& histogram) {
    const std::vector<double> counts(histogram.counts.begin(), histogram.counts.end());
    const double total = std::reduce(counts.begin(), counts.end());
    std::vector<double> squaresFrom(counts.size() + 1);
    for (std::size_t bin = counts.size(); bin-- > 0;) {
        squaresFrom[bin] = squaresFrom[bin + 1] + counts[bin] * counts[bin];
    }
    Index best = 0;
    double highest = 0;
    double below = 0;
    double squares = 0;
    for (Index bin = 0; bin + 1 < std::ssize(counts); ++bin) {
        below += counts[bin];
        squares += counts[bin] * counts[bin];
        const double correlation =
            std::pow(below * (total - below), 2) / (squares * squaresFrom[bin + 1]);
        if (correlation > highest) {
            highest = correlation;
            best = bin;
        }
    }
    return histogram.centre(best);
}

double meanLevel(const kernels::Histogram& histogram) {
    using namespace level_methods;
    return valueAt(histogram, meanOf(histogram, 0, std::ssize(histogram.counts)));
}

double objectLevel(const kernels::Histogram& histogram, bool areObjectsDark) {
    const double li =
        areObjectsDark ? -liLevel(level_methods::mirrored(histogram)) : liLevel(histogram);
    return (kernels::otsuLevel(histogram) + 2 * li) / 3;
}

} // namespace voxcaliper
