#include "kernels/labels/ranks.h"

#include "kernels/labels/tally.cuh"
#include "kernels/runtime/bits_where.cuh"
#include "kernels/runtime/error.h"
#include "kernels/runtime/order.h"
#include "kernels/runtime/sort.h"

namespace voxcaliper::kernels {

namespace ranking {
namespace {

using namespace tally;

constexpr const char* activity = "ranking values";

/// The voxels that count.
struct Counted {
    Pixels labels;
    Measured values;

    HOST_DEVICE bool operator()(Index i) const {
        return labelIn(labels, i) != 0 && values.counts(valueAt(values.pixels, i));
    }
    HOST_DEVICE std::uint32_t keyAt(Index i) const {
        return ~fallingKey(static_cast<float>(valueAt(values.pixels, i)));
    }
};

struct Gather {
    Counted voxels;
    Ranks places;
    std::uint32_t* keys;
    Label* owners;

    HOST_DEVICE void operator()(Index i) const {
        if ((places.words[i / 32] >> i % 32 & 1) != 0) {
            const std::uint32_t place = places.numberAt(i) - 1;
            keys[place] = voxels.keyAt(i);
            owners[place] = labelIn(voxels.labels, i);
        }
    }
};

Sorted sortedByValue(const Device& device, const Counted& voxels, Index count) {
    const RankedBits counted = bitsWhere(device, activity, voxels.labels.count, voxels);
    const Buffer keys = device.allocate<std::uint32_t>(count);
    const Buffer owners = device.allocate<Label>(count);
    forEach(device, activity, voxels.labels.count,
            Gather{voxels, counted.ranks(), keys.data<std::uint32_t>(), owners.data<Label>()});
    return sortOnCard(device, keys.data<std::uint32_t>(), count, 32, owners.data<Label>());
}

/// By value, and then by label with a sort that keeps that order.
Buffer rankOnCard(const Device& device, const Counted& voxels, Label labels, Index count) {
    if (count > INT32_MAX) {
        throw OutOfDeviceMemory("The GPU cannot sort so many values.");
    }
    const Sorted byValue = sortedByValue(device, voxels, count);
    return sortOnCard(device, byValue.places(), count, std::bit_width(labels), byValue.keys())
        .sortedPlaces;
}

Buffer rankOnCpu(const Device& device, const Counted voxels, const std::vector<Index>& starts) {
    Buffer ranked = device.allocate<std::uint32_t>(starts.back());
    auto* keys = ranked.data<std::uint32_t>();
    constexpr Index voxelsEachCheck = 1 << 22;
    std::vector<Index> next = starts;
    for (Index first = 0; first < voxels.labels.count; first += voxelsEachCheck) {
        device.checkpoint(0);
        for (Index i = first; i < std::min(first + voxelsEachCheck, voxels.labels.count); ++i) {
            if (voxels(i)) {
                keys[next[labelIn(voxels.labels, i)]++] = voxels.keyAt(i);
            }
        }
    }
    parallelFor(device, std::ssize(starts) - 1, 1 + 4 * starts.back() / std::ssize(starts),
                [&](Index begin, Index end) {
                    for (Index label = begin; label < end; ++label) {
                        sortRising({keys + starts[label], keys + starts[label + 1]});
                    }
                });
    return ranked;
}

struct PickQuantile {
    const std::uint32_t* keys;
    const Index* starts;
    double share;
    double* quantiles;

    HOST_DEVICE void operator()(Index label) const {
        const Index count = starts[label + 1] - starts[label];
        if (count == 0) {
            quantiles[label] = std::numeric_limits<double>::quiet_NaN();
            return;
        }
        const double rank = share * static_cast<double>(count - 1);
        const auto below = static_cast<Index>(rank);
        const double low = numberOfFallingKey(~keys[starts[label] + below]);
        const double high =
            numberOfFallingKey(~keys[starts[label] + std::min(below + 1, count - 1)]);
        quantiles[label] = low + (high - low) * (rank - static_cast<double>(below));
    }
};

} // namespace
} // namespace ranking

RankedValues::RankedValues(const Device& device, const LabelMap& map, const Pixels& pixels,
                           const std::vector<Spread>& spreads, bool skipsZeros)
    : device_(device.share(1, 1)), starts_(spreads.size() + 1) {
    for (std::size_t label = 0; label < spreads.size(); ++label) {
        starts_[label + 1] = starts_[label] + spreads[label].count;
    }
    const ranking::Counted voxels{map.labels, {pixels, skipsZeros}};
    if (starts_.back() > 0) {
        keys_ = device.isCuda() ? ranking::rankOnCard(device, voxels, map.count, starts_.back())
                                : ranking::rankOnCpu(device, voxels, starts_);
    }
}

std::vector<double> RankedValues::quantiles(double share) const {
    const Buffer starts = device_.upload(starts_);
    const Buffer found = device_.allocate<double>(std::ssize(starts_) - 1);
    forEach(device_, ranking::activity, std::ssize(starts_) - 1,
            ranking::PickQuantile{keys_.data<std::uint32_t>(), starts.data<Index>(), share,
                                  found.data<double>()});
    return device_.download<double>(found);
}

std::vector<float> RankedValues::all() const {
    std::vector<float> values(starts_.back());
    if (!values.empty()) {
        device_.readWhenFinished(keys_, values.data(), 0,
                                 std::ssize(values) * Index{sizeof(float)});
    }
    for (float& value : values) {
        value = numberOfFallingKey(~std::bit_cast<std::uint32_t>(value));
    }
    return values;
}

} // namespace voxcaliper::kernels
