#include "engine/data/chart.h"

#include "engine/data/numbers.h"

namespace voxcaliper {

Index Chart::barOf(double value) const {
    // A value on an edge, but for its rounding to float32, belongs to the bar above.
    return static_cast<Index>(std::floor((value - start) / step + 1e-4));
}

Chart barsOver(const ValueRange& range, double fewest, double narrowest) {
    const double largest = std::max(-range.low, range.high);
    Chart chart{.step =
                    roundStepBelow(std::max(range.high - range.low, largest * narrowest) / fewest)};
    chart.start = (std::floor(range.low / chart.step) - 1) * chart.step;
    chart.start = range.low < 0 ? chart.start : std::max(chart.start, 0.0);
    chart.heights.resize(chart.barOf(range.high) + 2);
    return chart;
}

ValueRange rangeOf(const std::vector<double>& values) {
    ValueRange range{infinity, -infinity};
    for (const double value : values) {
        if (std::isfinite(value)) {
            range = {std::min(range.low, value), std::max(range.high, value)};
        }
    }
    return range;
}

double meanOf(const std::vector<double>& values) {
    double sum = 0;
    double count = 0;
    for (const double value : values) {
        sum += std::isfinite(value) ? value : 0;
        count += std::isfinite(value) ? 1 : 0;
    }
    return sum / count;
}

} // namespace voxcaliper
