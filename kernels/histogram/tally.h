#pragma once

#include "kernels/histogram/histogram.h"

namespace voxcaliper::kernels::tally {

/// Running statistics in the pixel's own type. Integer sums are exact for 2^31 values.
template <class T>
struct Tally {
    using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    using Limits = std::numeric_limits<T>;

    Index count = 0;
    Sum sum = 0;
    T minimum = Limits::has_infinity ? Limits::infinity() : Limits::max();
    T maximum = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();

    HOST_DEVICE void add(T value, bool counts) {
        count += counts ? 1 : 0;
        sum += static_cast<Sum>(counts ? value : T{0});
        minimum = counts && value < minimum ? value : minimum;
        maximum = counts && value > maximum ? value : maximum;
    }
    HOST_DEVICE void add(const Tally& other) {
        count += other.count;
        sum += other.sum;
        minimum = other.minimum < minimum ? other.minimum : minimum;
        maximum = other.maximum > maximum ? other.maximum : maximum;
    }
    Statistics statistics() const {
        return count == 0 ? Statistics{}
                          : Statistics{count, static_cast<double>(minimum),
                                       static_cast<double>(maximum), static_cast<double>(sum)};
    }
};

/// The bin of a value, by the same two roundings on both back ends.
template <class T>
struct Binning {
    using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

    TypedRange<T> range;
    Real start;
    Real binsPerValue;
    int bins;

    Binning(const ValueRange& counted, const Histogram& histogram)
        : range(counted), start(static_cast<Real>(histogram.start)),
          binsPerValue(static_cast<Real>(1 / histogram.binWidth)),
          bins(static_cast<int>(histogram.counts.size())) {}

    /// `bins`, one past the last, for a value outside the range.
    HOST_DEVICE int operator()(T value) const {
        const Real place = (static_cast<Real>(value) - start) * binsPerValue;
        const auto last = static_cast<Real>(bins - 1);
        return static_cast<int>(range.contains(value) ? (place < last ? place : last) : last + 1);
    }
};

Statistics statisticsOnCpu(const Device& device, const Pixels& pixels, const ValueRange& range);
Statistics statisticsOnCuda(const Device& device, const Pixels& pixels, const ValueRange& range);

/// Fills the counts of a histogram whose bins are laid out and zero.
void countOnCpu(const Device& device, const Pixels& pixels, const ValueRange& range,
                Histogram& histogram);
void countOnCuda(const Device& device, const Pixels& pixels, const ValueRange& range,
                 Histogram& histogram);

} // namespace voxcaliper::kernels::tally
