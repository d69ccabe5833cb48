#include "kernels/labels/ranks.h"

#include "kernels/labels/tally.cuh"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/order.h"
#include "kernels/runtime/sort.h"

namespace voxcaliper::kernels {

namespace ranking {
namespace {

using namespace tally;

constexpr const char* activity = "ranking values";

struct Gather {
    Pixels labels;
    Measured values;
    std::uint32_t* taken = nullptr;
    std::uint32_t* keys = nullptr;
    Label* owners = nullptr;

    /// Calls `use(label, key)` where the voxel counts.
    template <class Use>
    HOST_DEVICE void visit(Index i, const Use& use) const {
        if (const Label label = labelIn(labels, i); label != 0) {
            if (const double value = valueAt(values.pixels, i); values.counts(value)) {
                use(label, ~fallingKey(static_cast<float>(value)));
            }
        }
    }

    HOST_DEVICE void operator()(Strand strand) const {
        std::uint32_t count = 0;
        strand.each(
            [&](const Place&, Index i) { visit(i, [&](Label, std::uint32_t) { ++count; }); });
        if (count == 0) {
            return;
        }
        std::uint32_t next = shared::take(*taken, count);
        strand.each([&](const Place&, Index i) {
            visit(i, [&](Label label, std::uint32_t key) {
                keys[next] = key;
                owners[next++] = label;
            });
        });
    }
};

struct Reorder {
    const std::uint32_t* from;
    const std::uint32_t* places;
    std::uint32_t* to;

    HOST_DEVICE void operator()(Index i) const { to[i] = from[places[i]]; }
};

/// By value, and then by label with a sort that keeps that order.
void rankOnCard(const Device& device, const LabelMap& map, Gather gather, Index count) {
    if (count > INT32_MAX) {
        throw OutOfDeviceMemory("The GPU cannot sort so many values.");
    }
    const Buffer taken = device.zeroedBytes(sizeof(std::uint32_t));
    const Buffer owners = device.allocate<Label>(count);
    gather.taken = taken.data<std::uint32_t>();
    gather.owners = owners.data<Label>();
    forEachStrand(device, activity, map.size, 16, gather, 4);
    const Sorted byValue = sortOnCard(device, gather.keys, count, 32);
    forEach(device, activity, count, Reorder{gather.owners, byValue.places(), gather.keys});
    const Sorted byLabel = sortOnCard(device, gather.keys, count, std::bit_width(map.count));
    forEach(device, activity, count, Reorder{byValue.keys(), byLabel.places(), gather.keys});
}

void rankOnCpu(const Device& device, const Gather gather, const std::vector<Index>& starts) {
    constexpr Index voxelsEachCheck = 1 << 22;
    std::vector<Index> next = starts;
    for (Index first = 0; first < gather.labels.count; first += voxelsEachCheck) {
        device.checkpoint(0);
        for (Index i = first; i < std::min(first + voxelsEachCheck, gather.labels.count); ++i) {
            gather.visit(i,
                         [&](Label label, std::uint32_t key) { gather.keys[next[label]++] = key; });
        }
    }
    parallelFor(device, std::ssize(starts) - 1, 1 + 4 * starts.back() / std::ssize(starts),
                [&](Index begin, Index end) {
                    for (Index label = begin; label < end; ++label) {
                        sortRising({gather.keys + starts[label], gather.keys + starts[label + 1]});
                    }
                });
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
    keys_ = device.allocate<std::uint32_t>(std::max<Index>(starts_.back(), 1));
    const ranking::Gather gather{
        .labels = map.labels, .values = {pixels, skipsZeros}, .keys = keys_.data<std::uint32_t>()};
    if (starts_.back() > 0) {
        device.isCuda() ? ranking::rankOnCard(device, map, gather, starts_.back())
                        : ranking::rankOnCpu(device, gather, starts_);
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
