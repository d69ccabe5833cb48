#include "kernels/circles/slab_votes.h"

#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/circles/votes_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::hough::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::int32_t, 16> d;
constexpr hn::RebindToUnsigned<decltype(d)> du;
constexpr int lanes = hn::MaxLanes(d);
using Ints = hn::Vec<decltype(d)>;

/// A ray in each lane, placed in a slab.
template <int D>
struct RayVector {
    std::array<Ints, D> at;
    std::array<Ints, D> step;
    std::array<Ints, D> extent;

    HWY_INLINE auto isInsideAfter(Ints steps) const {
        auto isInside = hn::FirstN(du, lanes);
        for (int axis = 0; axis < D; ++axis) {
            const Ints own = hn::ShiftRight<cellBits>(at[axis] + steps * step[axis]);
            isInside = hn::And(isInside, hn::BitCast(du, own) < hn::BitCast(du, extent[axis]));
        }
        return isInside;
    }

    /// Returns the cells that it leaves.
    HWY_INLINE auto advance() {
        Ints cell = hn::Zero(d);
        for (int axis = D - 1; axis >= 0; --axis) {
            const Ints own = hn::ShiftRight<cellBits>(at[axis]);
            cell = axis == D - 1 ? own : cell * extent[axis] + own;
            at[axis] += step[axis];
        }
        return hn::BitCast(du, cell);
    }
};

// Vectors list the cells, and a plain loop adds to them, since two lanes may name the same one.
template <int D>
void voteWithVectors(const RayRun& rays, const VoteGrid& slab, int firstLayer) {
    constexpr std::size_t capacity = 1024;
    std::uint32_t cells[capacity + lanes];
    std::size_t listed = 0;
    const auto addListed = [&, votes = slab.votes] {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < listed; ++i) {
            ++votes[cells[i]];
        }
        listed = 0;
    };
    const auto list = [&](auto own, std::size_t count) {
        hn::StoreU(own, du, cells + listed);
        listed += count;
        if (listed >= capacity) {
            addListed();
        }
    };
    const int most = std::ranges::max(std::span(rays.count, rays.size));
    for (int ray = 0; ray < rays.size; ray += lanes) {
        const Ints counts = hn::MaskedLoad(hn::FirstN(d, rays.size - ray), d, rays.count + ray);
        RayVector<D> some;
        for (int axis = 0; axis < D; ++axis) {
            some.at[axis] = hn::LoadU(d, rays.start[axis] + ray) -
                            hn::Set(d, axis == D - 1 ? firstLayer << cellBits : 0);
            some.step[axis] = hn::LoadU(d, rays.step[axis] + ray);
            some.extent[axis] = hn::Set(d, slab.size[axis]);
        }
        // Most rays lie wholly inside, and need no test on the way.
        const auto endsInside =
            hn::And(some.isInsideAfter(hn::Zero(d)), some.isInsideAfter(hn::Set(d, most - 1)));
        if (hn::AllTrue(du, hn::And(endsInside, hn::RebindMask(du, counts == hn::Set(d, most))))) {
            for (int i = 0; i < most; ++i) {
                list(some.advance(), lanes);
            }
            continue;
        }
        for (int i = 0; i < most; ++i) {
            const auto votes = hn::And(hn::RebindMask(du, hn::Set(d, i) < counts),
                                       some.isInsideAfter(hn::Zero(d)));
            list(hn::Compress(some.advance(), votes), hn::CountTrue(du, votes));
        }
    }
    addListed();
}

} // namespace
} // namespace voxcaliper::kernels::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::hough {

template <int D>
void RayRun::vote(const VoteGrid& slab, int firstLayer) const {
    HWY_EXPORT_T(Table, voteWithVectors<D>);
    HWY_DYNAMIC_DISPATCH_T(Table)(*this, slab, firstLayer);
}

template void RayRun::vote<2>(const VoteGrid&, int) const;
template void RayRun::vote<3>(const VoteGrid&, int) const;

} // namespace voxcaliper::kernels::hough
#endif
