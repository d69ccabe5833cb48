#include "kernels/histogram/tally.h"
#include "kernels/runtime/parallel.h"

#include <mutex>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/histogram/histogram_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::tally::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
Tally<T> tallyEach(const T* values, Index count, const TypedRange<T> range) {
    Tally<T> tally;
    for (Index i = 0; i < count; ++i) {
        tally.add(values[i], range.contains(values[i]));
    }
    return tally;
}

template <class T>
Tally<T> tallyValues(const T* values, Index count, const TypedRange<T> range) {
    if constexpr (sizeof(T) > 2) {
        return tallyEach(values, count, range);
    } else {
        const hn::ScalableTag<T> d;
        const hn::Repartition<std::int64_t, decltype(d)> wide;
        const auto lanes = static_cast<Index>(hn::Lanes(d));
        const Index whole = count / lanes * lanes;
        Tally<T> tally = tallyEach(values + whole, count - whole, range);

        auto sum = hn::Zero(wide);
        auto minimum = hn::Set(d, tally.minimum);
        auto maximum = hn::Set(d, tally.maximum);
        for (Index i = 0; i < whole; i += lanes) {
            const auto value = hn::LoadU(d, values + i);
            const auto counts = hn::And(hn::Ge(value, hn::Set(d, range.low)),
                                        hn::Le(value, hn::Set(d, range.high)));
            tally.count += static_cast<Index>(hn::CountTrue(d, counts));
            if constexpr (sizeof(T) == 1) {
                sum += hn::BitCast(wide, hn::SumsOf8(hn::IfThenElseZero(counts, value)));
            } else {
                sum += hn::BitCast(wide, hn::SumsOf4(hn::IfThenElseZero(counts, value)));
            }
            minimum = hn::MaskedMinOr(minimum, counts, minimum, value);
            maximum = hn::MaskedMaxOr(maximum, counts, maximum, value);
        }
        tally.sum += hn::ReduceSum(wide, sum);
        tally.minimum = hn::ReduceMin(d, minimum);
        tally.maximum = hn::ReduceMax(d, maximum);
        return tally;
    }
}

Tally<float> tallyValues(const float* values, Index count, const TypedRange<float> range) {
    const hn::ScalableTag<double> doubles;
    const hn::Rebind<float, decltype(doubles)> floats;
    const auto lanes = static_cast<Index>(hn::Lanes(floats));
    const Index whole = count / lanes * lanes;
    Tally<float> tally = tallyEach(values + whole, count - whole, range);

    auto sum = hn::Zero(doubles);
    auto minimum = hn::Set(floats, tally.minimum);
    auto maximum = hn::Set(floats, tally.maximum);
    for (Index i = 0; i < whole; i += lanes) {
        const auto value = hn::LoadU(floats, values + i);
        const auto counts = hn::And(hn::Ge(value, hn::Set(floats, range.low)),
                                    hn::Le(value, hn::Set(floats, range.high)));
        tally.count += static_cast<Index>(hn::CountTrue(floats, counts));
        sum = hn::Add(sum, hn::PromoteTo(doubles, hn::IfThenElseZero(counts, value)));
        minimum = hn::MaskedMinOr(minimum, counts, minimum, value);
        maximum = hn::MaskedMaxOr(maximum, counts, maximum, value);
    }
    tally.sum += hn::ReduceSum(doubles, sum);
    tally.minimum = hn::ReduceMin(floats, minimum);
    tally.maximum = hn::ReduceMax(floats, maximum);
    return tally;
}

Statistics statisticsOfPart(const Pixels& pixels, Index begin, Index end, const ValueRange& range) {
    return visitPixels(pixels, [&]<class T>(const T* values) {
        return tallyValues(values + begin, end - begin, TypedRange<T>(range)).statistics();
    });
}

/// `count` is a multiple of any vector's length.
template <class T>
Index countEqual(const T* values, Index count, T wanted) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    std::size_t equal = 0;
    for (Index i = 0; i < count; i += lanes) {
        equal += hn::CountTrue(d, hn::Eq(hn::LoadU(d, values + i), hn::Set(d, wanted)));
    }
    return static_cast<Index>(equal);
}

template <class T>
std::vector<Index> countValues(const T* values, Index count, const Binning<T> binOf) {
    // Neighbours often share a bin, so they count in separate tables and never wait on each other.
    constexpr int tables = 4;
    constexpr Index run = 1024;
    std::vector<std::array<std::uint32_t, tables>> counts(binOf.bins + 1);
    std::array<int, run> bins{};
    for (Index first = 0; first < count; first += run) {
        const Index length = std::min(run, count - first);
        // A mask holds only two values, so that of any three two are equal.
        if (const T* own = values + first;
            length == run && (own[0] == own[1] || own[0] == own[2] || own[1] == own[2])) {
            const T one = own[0];
            const Index ones = countEqual(own, run, one);
            const T other = ones == run ? one : *std::find_if(own, own + run, [one](T value) {
                return value != one;
            });
            if (ones == run || ones + countEqual(own, run, other) == run) {
                counts[binOf(one)][0] += ones;
                counts[binOf(other)][0] += run - ones;
                continue;
            }
        }
        for (Index i = 0; i < length; ++i) {
            bins[i] = binOf(values[first + i]);
        }
        for (Index i = 0; i < length; ++i) {
            ++counts[bins[i]][i & (tables - 1)];
        }
    }
    std::vector<Index> totals(binOf.bins);
    for (int bin = 0; bin < binOf.bins; ++bin) {
        for (const std::uint32_t part : counts[bin]) {
            totals[bin] += part;
        }
    }
    return totals;
}

std::vector<Index> countPart(const Pixels& pixels, Index begin, Index end, const ValueRange& range,
                             const Histogram& layout) {
    return visitPixels(pixels, [&]<class T>(const T* values) {
        return countValues(values + begin, end - begin, Binning<T>(range, layout));
    });
}

} // namespace
} // namespace voxcaliper::kernels::tally::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::tally {

HWY_EXPORT(statisticsOfPart);
HWY_EXPORT(countPart);

/// Fixed, so that sums do not depend on the number of threads.
constexpr Index partLength = Index{1} << 18;

Statistics statisticsOnCpu(const Device& device, const Pixels& pixels, const ValueRange& range) {
    std::vector<Statistics> parts(divideRoundingUp(pixels.count, partLength));
    parallelFor(device, std::ssize(parts), partLength, [&](Index begin, Index end) {
        for (Index part = begin; part < end; ++part) {
            parts[part] = HWY_DYNAMIC_DISPATCH(statisticsOfPart)(
                pixels, part * partLength, std::min(pixels.count, (part + 1) * partLength), range);
        }
    });
    Statistics total;
    for (const Statistics& part : parts) {
        total.add(part);
    }
    return total;
}

void countOnCpu(const Device& device, const Pixels& pixels, const ValueRange& range,
                Histogram& histogram) {
    std::mutex adding;
    const Index parts = divideRoundingUp(pixels.count, partLength);
    parallelFor(device, parts, partLength, [&](Index begin, Index end) {
        const std::vector<Index> counts = HWY_DYNAMIC_DISPATCH(countPart)(
            pixels, begin * partLength, std::min(pixels.count, end * partLength), range, histogram);
        const std::scoped_lock lock(adding);
        std::ranges::transform(counts, histogram.counts, histogram.counts.begin(), std::plus{});
    });
}

} // namespace voxcaliper::kernels::tally
#endif
