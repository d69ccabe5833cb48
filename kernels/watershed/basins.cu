#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/sink.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/watershed/saddles.h"

#include <cub/device/device_merge_sort.cuh>

#include <bit>
#include <cmath>

namespace voxcaliper::kernels {

namespace watershed {
namespace {

constexpr const char* activity = "splitting objects";

struct Ascend {
    const float* heights;
    Size3 size;
    /// By which axes a step moves along, as bits.
    std::array<float, 8> perLength;
    std::uint32_t* parents;
    std::uint32_t* peaks;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const float own = heights[i];
        if (!(own > 0)) {
            return;
        }
        Index parent = i;
        float steepest = -1;
        aroundVoxel(size, place, i, [&](const Place& step, Index next) {
            const float height = heights[next];
            const float rise = height == own ? 0 : height - own;
            const float slope =
                rise * perLength[(step[0] & 1) | 2 * (step[1] & 1) | 4 * (step[2] & 1)];
            const bool isBetter = (next < i ? rise >= 0 : rise > 0) && slope > steepest;
            steepest = isBetter ? slope : steepest;
            parent = isBetter ? next : parent;
        });
        parents[i] = static_cast<std::uint32_t>(parent);
        if (parent == i) {
            shared::setBit(peaks, i);
        }
    }
};

struct NumberBasins {
    const float* heights;
    std::uint32_t* parents;
    Ranks ranks;
    Label* basins;
    float* peaks;

    HOST_DEVICE void operator()(Index i) const {
        if (!(heights[i] > 0)) {
            basins[i] = 0;
            return;
        }
        const std::uint32_t peak = shared::rootOf(parents, static_cast<std::uint32_t>(i));
        basins[i] = ranks.numberAt(peak);
        if (peak == i) {
            peaks[basins[i]] = heights[i];
        }
    }
};

/// An entry of a hash table. Positive floats compare as their bits do.
struct alignas(16) Slot {
    unsigned long long pair;
    std::uint32_t height;
};

struct FindSaddles {
    const float* heights;
    const Label* basins;
    Size3 size;
    Slot* slots;
    int slotBits;
    std::uint32_t* isFull;

    HOST_DEVICE void note(Label a, Label b, float height) const {
        constexpr int mostProbes = 128;
        const auto pair = (1ULL * std::min(a, b)) << 32 | std::max(a, b);
        const auto first = pair * 0x9e3779b97f4a7c15U >> (64 - slotBits);
        for (int probe = 0; probe < mostProbes; ++probe) {
            Slot& slot = slots[(first + probe) & ((1ULL << slotBits) - 1)];
            auto held = shared::load(slot.pair);
            if (held == 0) {
                held = shared::replace(slot.pair, 0ULL, pair) ? pair : shared::load(slot.pair);
            }
            if (held == pair) {
                shared::raise(slot.height, std::bit_cast<std::uint32_t>(height));
                return;
            }
        }
        shared::store(*isFull, 1U);
    }

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const Label own = basins[i];
        if (own == 0) {
            return;
        }
        Label other = 0;
        float highest = 0;
        aroundVoxel<true>(size, place, i, [&](const Place&, Index next) {
            if (const Label basin = basins[next]; basin != own && basin != 0) {
                if (basin != other && other != 0) {
                    note(own, other, std::min(highest, heights[i]));
                    highest = 0;
                }
                other = basin;
                highest = std::max(highest, heights[next]);
            }
        });
        if (other != 0) {
            note(own, other, std::min(highest, heights[i]));
        }
    }
};

struct ListSaddles {
    const Slot* slots;
    Sink<Saddle> sink;

    HOST_DEVICE void operator()(Index i) const {
        if (const Slot slot = slots[i]; slot.pair != 0) {
            const Saddle saddle{std::bit_cast<float>(slot.height),
                                static_cast<Label>(slot.pair >> 32), static_cast<Label>(slot.pair)};
            sink.add(&saddle);
        }
    }
};

List<Saddle> findSaddles(const Device& device, const float* heights, const Label* basins,
                         const Size3& size, Index count) {
    const Index usualNeighbours = size[2] > 1 ? 8 : 4;
    for (auto bits = static_cast<int>(std::bit_width(2ULL * usualNeighbours * count + 64));;
         bits += 2) {
        const Index capacity = Index{1} << bits;
        const Buffer slots = device.zeroedBytes(capacity * Index{sizeof(Slot)});
        const Buffer isFull = device.zeroedBytes(4);
        forEachVoxel(device, activity, size,
                     FindSaddles{heights, basins, size, slots.data<Slot>(), bits,
                                 isFull.data<std::uint32_t>()},
                     8);
        if (device.download<std::uint32_t>(isFull).front() == 0) {
            return collect<Saddle>(device, capacity / 2, [&](Sink<Saddle> sink) {
                forEach(device.share(1, 1), activity, capacity,
                        ListSaddles{slots.data<Slot>(), sink});
            });
        }
    }
}

std::vector<Saddle> sorted(const Device& device, const List<Saddle>& saddles) {
    auto* first = saddles.buffer.data<Saddle>();
    if (device.isCuda() && saddles.count > 0) {
        std::size_t scratchBytes = 0;
        const auto sort = [&](void* scratch) {
            checkCuda(cub::DeviceMergeSort::SortKeys(scratch, scratchBytes, first, saddles.count,
                                                     HigherFirst(), device.cudaContext().stream()),
                      activity);
        };
        sort(nullptr); // Only asks how much scratch memory it needs.
        sort(device.allocateBytes(static_cast<Index>(scratchBytes)).data());
        device.finish();
    } else {
        std::sort(first, first + saddles.count, HigherFirst());
    }
    return saddles.onHost();
}

/// Returns the height of each basin's peak.
std::vector<float> climb(const Device& device, const float* heights, const Size3& size,
                         const Vec3& spacing, Label* basins) {
    const Index count = voxelCount(size);
    const Buffer parents = device.allocate<std::uint32_t>(count);
    const Buffer marks = RankedBits::clearedWords(device, count);
    Ascend ascend{heights, size, {}, parents.data<std::uint32_t>(), marks.data<std::uint32_t>()};
    for (int axes = 1; axes < 8; ++axes) {
        const auto side = [&](int axis) { return (axes >> axis & 1) * spacing[axis]; };
        ascend.perLength[axes] = static_cast<float>(finestSpacingOf(size, spacing) /
                                                    std::hypot(side(0), side(1), side(2)));
    }
    forEachVoxel(device.share(0, 0.7), activity, size, ascend, 8);
    const RankedBits numbers(device.share(0.7, 0.7), marks);
    const Buffer peaks = device.zeroedBytes((numbers.count() + Index{1}) * Index{sizeof(float)});
    forEach(device.share(0.7, 1), activity, count,
            NumberBasins{heights, ascend.parents, numbers.ranks(), basins, peaks.data<float>()});
    return device.download<float>(peaks);
}

} // namespace
} // namespace watershed

std::vector<Basin> findBasins(const Device& device, const float* heights, const Size3& size,
                              const Vec3& spacing, Label* basins) {
    using namespace watershed;
    checkCanLabel(size);
    const std::vector<float> peaks = climb(device.share(0, 0.6), heights, size, spacing, basins);
    return rankPeaks(peaks, sorted(device, findSaddles(device.share(0.6, 0.95), heights, basins,
                                                       size, std::ssize(peaks))));
}

} // namespace voxcaliper::kernels
