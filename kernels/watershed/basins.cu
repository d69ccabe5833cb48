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

/// The parent of a voxel that is in no basin.
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// The 27 voxels around one, in the order of their indices.
struct Block {
    static constexpr int middle = 13;

    static HOST_DEVICE constexpr Place stepOf(int number) {
        return {number % 3 - 1, number / 3 % 3 - 1, number / 9 - 1};
    }

    explicit Block(const Size3& voxels) : size(placeOf(voxels)) {
        for (int number = 0; number < 27; ++number) {
            const auto [x, y, z] = stepOf(number);
            offsets[number] = linearIndex(voxels, {x, y, z});
        }
    }

    /// Their values from the `First` on, with no branch between the loads.
    template <int First, class T>
    HOST_DEVICE std::array<T, 27> read(const T* own, const Place& place, T outside) const {
        std::array<T, 27> values{};
        unrolled<27 - First>([&](auto i) {
            constexpr Place step = stepOf(First + decltype(i)::value);
            bool isInside = true;
            unrolled<3>([&](auto axis) {
                isInside &= step[axis] == 0 ||
                            (step[axis] < 0 ? place[axis] > 0 : place[axis] + 1 < size[axis]);
            });
            const T* row = own + offsets[First + i - step[0]];
            values[First + i] = isInside ? row[step[0]] : outside;
        });
        return values;
    }

    Place size;
    std::array<Index, 27> offsets{};
};

struct Ascend {
    const float* heights;
    Block block;
    /// By which axes a step moves along, as bits.
    std::array<float, 8> perLength;
    std::uint32_t* parents;
    std::uint32_t* peaks;
    /// The voxels that climb.
    Place low;
    Place end;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const float own = heights[i];
        if (!(own > 0)) {
            parents[i] = none;
            return;
        }
        const auto around = block.read<0>(heights + i, place, -1.0F);
        std::uint32_t way = 0;
        float steepest = -1;
        unrolled<27>([&](auto number) {
            constexpr Place step = Block::stepOf(decltype(number)::value);
            const float height = around[number];
            const float slope = (height == own ? 0 : height - own) *
                                perLength[(step[0] & 1) | 2 * (step[1] & 1) | 4 * (step[2] & 1)];
            const bool isBetter =
                (number < Block::middle ? height >= own : height > own) & (slope > steepest);
            steepest = isBetter ? slope : steepest;
            way = isBetter ? static_cast<std::uint32_t>(block.offsets[number]) : way;
        });
        unrolled<3>(
            [&](int axis) { way = place[axis] >= low[axis] && place[axis] < end[axis] ? way : 0; });
        parents[i] = static_cast<std::uint32_t>(i) + way;
        if (way == 0) {
            shared::setBit(peaks, i);
        }
    }
};

struct NumberBasins {
    const float* heights;
    std::uint32_t* parents;
    Ranks ranks;
    /// On the card, a short climb is quicker than shortening it for others.
    int plainSteps;
    Label* basins;
    Peak* peaks;

    HOST_DEVICE std::uint32_t peakAbove(std::uint32_t voxel) const {
        for (int step = 0; step < plainSteps; ++step) {
            const std::uint32_t parent = shared::peek(parents[voxel]);
            if (parent == voxel) {
                return voxel;
            }
            voxel = parent;
        }
        return shared::rootOf(parents, voxel);
    }

    HOST_DEVICE void operator()(const Place& /*unused*/, Index i) const {
        const std::uint32_t parent = shared::peek(parents[i]);
        if (parent == none) {
            basins[i] = 0;
            return;
        }
        const std::uint32_t peak = peakAbove(parent);
        shared::poke(parents[i], peak);
        basins[i] = ranks.numberAt(peak);
        if (peak == i) {
            peaks[basins[i]] = {peak, heights[i]};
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
    Block block;
    Slot* slots;
    int slotBits;
    std::uint32_t* isFull;

    HOST_DEVICE void note(Label a, Label b, float height) const {
        constexpr int mostProbes = 128;
        const auto pair = (1ULL * std::min(a, b)) << 32 | std::max(a, b);
        const auto first = pair * 0x9e3779b97f4a7c15U >> (64 - slotBits);
        for (int probe = 0; probe < mostProbes; ++probe) {
            Slot& slot = slots[(first + probe) & ((1ULL << slotBits) - 1)];
            auto held = shared::peek(slot.pair);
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
        constexpr int first = Block::middle + 1;
        const auto around = block.read<first>(basins + i, place, Label{0});
        // The later neighbours in other basins that are yet to be noted, as bits.
        std::uint32_t others = 0;
        unrolled<27 - first>([&](auto k) {
            others |= around[first + k] != own && around[first + k] != 0 ? 1U << k : 0;
        });
        if (others == 0) {
            return;
        }
        const auto levels = block.read<first>(heights + i, place, 0.0F);
        while (others != 0) {
            Label other = 0;
            unrolled<27 - first>(
                [&](auto k) { other = (others >> k & 1) != 0 ? around[first + k] : other; });
            float highest = 0;
            unrolled<27 - first>([&](auto k) {
                const bool isOfIt = around[first + k] == other;
                highest = std::max(highest, isOfIt ? levels[first + k] : 0);
                others &= isOfIt ? ~(1U << k) : ~0U;
            });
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
                     FindSaddles{heights, basins, Block(size), slots.data<Slot>(), bits,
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
    return saddles.onHost(device);
}

} // namespace

std::vector<Peak> climb(const Device& device, const float* heights, const Size3& size,
                        const Vec3& spacing, const VoxelBox& climbing, Label* basins) {
    const Index count = voxelCount(size);
    const Buffer parents = device.allocate<std::uint32_t>(count);
    const Buffer marks = RankedBits::clearedWords(device, count);
    Ascend ascend{heights,
                  Block(size),
                  {},
                  parents.data<std::uint32_t>(),
                  marks.data<std::uint32_t>(),
                  placeOf(climbing.low),
                  placeOf(climbing.end)};
    for (int axes = 1; axes < 8; ++axes) {
        const auto side = [&](int axis) { return (axes >> axis & 1) * spacing[axis]; };
        ascend.perLength[axes] = static_cast<float>(finestSpacingOf(size, spacing) /
                                                    std::hypot(side(0), side(1), side(2)));
    }
    forEachVoxel(device.share(0, 0.7), activity, size, ascend, 8);
    const RankedBits numbers(device.share(0.7, 0.7), marks);
    const Buffer peaks = device.zeroedBytes((numbers.count() + Index{1}) * Index{sizeof(Peak)});
    forEachVoxel(device.share(0.7, 1), activity, size,
                 NumberBasins{heights, ascend.parents, numbers.ranks(), device.isCuda() ? 32 : 0,
                              basins, peaks.data<Peak>()},
                 4);
    return device.download<Peak>(peaks);
}

std::vector<Saddle> saddlesOf(const Device& device, const float* heights, const Label* basins,
                              const Size3& size, Index count) {
    return sorted(device, findSaddles(device, heights, basins, size, count));
}

} // namespace watershed

std::vector<Basin> findBasins(const Device& device, const float* heights, const Size3& size,
                              const Vec3& spacing, Label* basins) {
    using namespace watershed;
    checkCanLabel(size);
    const std::vector<Peak> peaks =
        climb(device.share(0, 0.6), heights, size, spacing, {{}, size}, basins);
    std::vector<float> tops(peaks.size());
    std::ranges::transform(peaks, tops.begin(), &Peak::height);
    return rankPeaks(tops,
                     saddlesOf(device.share(0.6, 1), heights, basins, size, std::ssize(peaks)));
}

} // namespace voxcaliper::kernels
