#include "kernels/runtime/parallel.h"
#include "kernels/superpixels/pending_moments.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/superpixels/tally_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::regions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<Label, 16> d;
constexpr Index lanes = hn::MaxLanes(d);

/// Of a row's voxels from `first` on, which have that index.
HWY_INLINE Moments momentsOfRun(const Colours& colours, Index i, const Voxel& first, Index count) {
    std::array<Index, 3> colour{};
    Index xs = 0;
    Index squares = 0;
    for (Index step = 0; step < count; ++step) {
        std::ranges::transform(colour, colours.at(i + step), colour.begin(), std::plus());
        xs += first[0] + step;
        squares += (first[0] + step) * (first[0] + step);
    }
    const Index y = first[1];
    const Index z = first[2];
    return std::bit_cast<Moments>(std::array{count, colour[0], colour[1], colour[2], xs, count * y,
                                             count * z, squares, xs * y, count * y * y, xs * z,
                                             count * y * z, count * z * z});
}

/// A bit for each of up to 64 places where the two differ.
HWY_INLINE std::uint64_t differences(const Label* first, const Label* second, Index count) {
    std::uint64_t bits = 0;
    for (Index i = 0; i < count; i += lanes) {
        const bool isWhole = count - i >= lanes;
        bits |= hn::BitsFromMask(d, isWhole ? hn::LoadU(d, first + i) != hn::LoadU(d, second + i)
                                            : hn::LoadN(d, first + i, count - i) !=
                                                  hn::LoadN(d, second + i, count - i))
                << i;
    }
    return bits;
}

/// Voxels that go from the same label to the same other one are moved together.
void tallyRows(const Partition& partition, Index begin, Index end) {
    const Size3& size = partition.lattice.size;
    const Colours colours = partition.colours;
    PendingMoments<Moments::Parts> pending(partition.moments.data<Moments>());
    for (Index row = begin; row < end; ++row) {
        const Voxel start = voxelAt(size, row * size[0]);
        for (Index x = 0; x < size[0]; x += 64) {
            const Index i = row * size[0] + x;
            const Index count = std::min(Index{64}, size[0] - x);
            const Label* now = partition.labels + i;
            Label* before = partition.tallied.data<Label>() + i;
            const std::uint64_t changed = differences(now, before, count);
            if (changed == 0) {
                continue;
            }
            const std::uint64_t lasts = differences(now, now + 1, count - 1) |
                                        differences(before, before + 1, count - 1) |
                                        std::uint64_t{1} << (count - 1);
            for (std::uint64_t firsts = changed & (lasts << 1 | 1); firsts != 0;
                 firsts &= firsts - 1) {
                const int at = std::countr_zero(firsts);
                const Moments moved = momentsOfRun(colours, i + at, {x + at, start[1], start[2]},
                                                   1 + std::countr_zero(lasts >> at));
                auto& to = pending.of(now[at]);
                std::ranges::transform(to, moved.sums, to.begin(), std::plus());
                if (before[at] != 0) {
                    auto& from = pending.of(before[at]);
                    std::ranges::transform(from, moved.sums, from.begin(), std::minus());
                }
            }
            std::copy_n(now, count, before);
        }
    }
    pending.settleAll();
}

} // namespace
} // namespace voxcaliper::kernels::regions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::regions {

HWY_EXPORT(tallyRows);

void Partition::tallyOnCpu(const Device& device) const {
    const Size3& size = lattice.size;
    parallelFor(device, size[1] * size[2], size[0], [&](Index begin, Index end) {
        HWY_DYNAMIC_DISPATCH(tallyRows)(*this, begin, end);
    });
}

} // namespace voxcaliper::kernels::regions
#endif
