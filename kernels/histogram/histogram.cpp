#include "kernels/histogram/histogram.h"

#include "kernels/histogram/tally.h"

#include <numeric>

namespace voxcaliper::kernels {

namespace {

Histogram emptyBins(PixelType type, const ValueRange& range) {
    const double span = range.high - range.low;
    if (isInteger(type) || span == 0) {
        const double width = std::ceil((span + 1) / maxBins);
        return {range.low - (isInteger(type) ? 0.5 : 0), width,
                std::vector<Index>(static_cast<std::size_t>(std::ceil((span + 1) / width)))};
    }
    return {range.low, range.high / maxBins - range.low / maxBins, std::vector<Index>(maxBins)};
}

double totalOf(const Histogram& histogram) {
    return static_cast<double>(std::reduce(histogram.counts.begin(), histogram.counts.end()));
}

} // namespace

void Statistics::add(const Statistics& other) {
    count += other.count;
    minimum = std::min(minimum, other.minimum);
    maximum = std::max(maximum, other.maximum);
    sum += other.sum;
}

Statistics statistics(const Device& device, const Pixels& pixels, const ValueRange& range) {
    return (device.isCuda() ? tally::statisticsOnCuda : tally::statisticsOnCpu)(device, pixels,
                                                                                range);
}

Histogram histogram(const Device& device, const Pixels& pixels, const ValueRange& range) {
    Histogram result = emptyBins(pixels.type, range);
    (device.isCuda() ? tally::countOnCuda : tally::countOnCpu)(device, pixels, range, result);
    return result;
}

double otsuLevel(const Histogram& histogram) {
    const auto& counts = histogram.counts;
    const double total = totalOf(histogram);
    double totalMoment = 0;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        totalMoment += static_cast<double>(bin) * static_cast<double>(counts[bin]);
    }
    double below = 0;
    double moment = 0;
    double bestVariance = 0;
    std::size_t best = 0;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        below += static_cast<double>(counts[bin]);
        moment += static_cast<double>(bin) * static_cast<double>(counts[bin]);
        const double above = total - below;
        if (below == 0 || above == 0) {
            continue;
        }
        const double gap = moment / below - (totalMoment - moment) / above;
        if (const double variance = below * above * gap * gap; variance > bestVariance) {
            bestVariance = variance;
            best = bin;
        }
    }
    std::size_t next = best + 1;
    while (next < counts.size() && counts[next] == 0) {
        ++next;
    }
    const std::size_t edge = (best + 1 + next) / 2;
    return histogram.start + static_cast<double>(edge) * histogram.binWidth;
}

double quantile(const Histogram& histogram, double share) {
    const double wanted = std::max(1.0, share * totalOf(histogram));
    Index bin = 0;
    for (Index seen = 0; bin + 1 < std::ssize(histogram.counts); ++bin) {
        seen += histogram.counts[bin];
        if (static_cast<double>(seen) >= wanted) {
            break;
        }
    }
    return histogram.centre(bin);
}

} // namespace voxcaliper::kernels
