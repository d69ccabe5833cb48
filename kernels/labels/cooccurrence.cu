#include "kernels/labels/cooccurrence.h"

#include "kernels/labels/tally.cuh"

namespace voxcaliper::kernels {

namespace cooccurrence {
namespace {

using namespace tally;

constexpr const char* activity = "measuring texture";

/// From 1; 0 outside the objects, and where there is no value.
struct Discretise {
    Pixels labels;
    Measured values;
    const GreyLevels* levels;
    std::uint16_t* greys;

    HOST_DEVICE void operator()(Index i) const {
        greys[i] = 0;
        if (const Label label = labelIn(labels, i); label != 0) {
            const GreyLevels own = levels[label];
            if (const double value = valueAt(values.pixels, i); values.counts(value)) {
                greys[i] = 1 + static_cast<int>(std::min((value - own.low) * own.times / own.over,
                                                         own.count - 1.0));
            }
        }
    }
};

struct CountNeighbours {
    Discretise image;
    Place size;
    int directions;
    Label first;
    Label end;
    /// Of each label's matrices, from `first` on.
    const Index* starts;
    std::uint32_t* counts;

    /// Null where the voxel has no neighbour that way.
    HOST_DEVICE std::uint32_t* counterOf(const Place& place, Index i, Label label,
                                         int direction) const {
        const int code = 14 + direction;
        const Place step{code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1};
        for (int axis = 0; axis < 3; ++axis) {
            if (static_cast<unsigned>(place[axis] + step[axis]) >=
                static_cast<unsigned>(size[axis])) {
                return nullptr;
            }
        }
        const Index other = i + (Index{step[2]} * size[1] + step[1]) * size[0] + step[0];
        if (image.greys[other] == 0 || labelIn(image.labels, other) != label) {
            return nullptr;
        }
        const Index side = image.levels[label].count;
        return counts + starts[label - first] + (direction * side + image.greys[i] - 1) * side +
               image.greys[other] - 1;
    }

    template <class Add>
    HOST_DEVICE void count(const Place& place, Index i, int from, int to, const Add& add) const {
        const Label label = image.greys[i] != 0 ? labelIn(image.labels, i) : 0;
        for (int direction = from; direction < to && label >= first && label < end; ++direction) {
            if (std::uint32_t* counter = counterOf(place, i, label, direction)) {
                add(*counter);
            }
        }
    }

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        count(place, i, 0, directions, [](std::uint32_t& counter) { shared::add(counter, 1U); });
    }
};

/// A thread takes a direction, so that no two share a counter.
void countOnCpu(const Device& device, const CountNeighbours& counter) {
    const Index rows = Index{counter.size[1]} * counter.size[2];
    const Index rowsEach = divideRoundingUp(1 << 20, counter.size[0]);
    for (Index top = 0; top < rows; top += rowsEach) {
        parallelFor(device.share(0, 0), counter.directions, 1 << 20, [&](Index from, Index to) {
            const CountNeighbours own = counter;
            for (Index row = top; row < std::min(top + rowsEach, rows); ++row) {
                for (Place place = placeOf({0, row % own.size[1], row / own.size[1]});
                     place[0] < own.size[0]; ++place[0]) {
                    own.count(place, row * own.size[0] + place[0], static_cast<int>(from),
                              static_cast<int>(to), [](std::uint32_t& count) { ++count; });
                }
            }
        });
    }
}

} // namespace
} // namespace cooccurrence

void forCooccurrences(const Device& device, const LabelMap& map, const Pixels& pixels,
                      const std::vector<GreyLevels>& levels,
                      const std::function<void(Label, std::span<const std::uint32_t>)>& use) {
    using namespace cooccurrence;
    constexpr Index mostCounters = 1 << 26;
    const Buffer uploaded = device.upload(levels);
    const Buffer greys = device.allocate<std::uint16_t>(pixels.count);
    const Discretise image{
        map.labels, {pixels, false}, uploaded.data<GreyLevels>(), greys.data<std::uint16_t>()};
    forEach(device.share(0, 0), activity, pixels.count, image, 2);
    const int directions = map.size[2] > 1 ? 13 : 4;
    for (Label first = 1, end = 1; first <= map.count; first = end) {
        std::vector<Index> starts{0};
        for (; end <= map.count && starts.back() < mostCounters; ++end) {
            starts.push_back(starts.back() +
                             Index{directions} * levels[end].count * levels[end].count);
        }
        const Device part = device.share((first - 1.0) / map.count, (end - 1.0) / map.count);
        const Buffer places = device.upload(starts);
        const Buffer counts =
            device.zeroedBytes((starts.back() + 1) * Index{sizeof(std::uint32_t)});
        const CountNeighbours counter{image,
                                      placeOf(map.size),
                                      directions,
                                      first,
                                      end,
                                      places.data<Index>(),
                                      counts.data<std::uint32_t>()};
        device.isCuda()
            ? forEachVoxelOnCard(part, activity, map.size, counter, Index{4} * directions)
            : countOnCpu(part, counter);
        const std::vector<std::uint32_t> all = device.download<std::uint32_t>(counts);
        parallelFor(part.cpu(), end - first, 1 + 4 * starts.back() / (end - first),
                    [&](Index from, Index to) {
                        for (Index i = from; i < to; ++i) {
                            use(first + static_cast<Label>(i),
                                std::span(all).subspan(starts[i], starts[i + 1] - starts[i]));
                        }
                    });
    }
}

} // namespace voxcaliper::kernels
