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

// Vectors list the cells, and a plain loop adds to them, since two lanes may name the same one.
template <int D>
void voteWithVectors(const RayRun& rays, const VoteGrid& grid, int first, int end) {
    constexpr hn::CappedTag<std::int32_t, 16> d;
    constexpr hn::RebindToUnsigned<decltype(d)> du;
    constexpr int lanes = hn::MaxLanes(d);
    constexpr std::size_t capacity = 1024;
    Place extent = grid.size;
    extent[D - 1] = end - first;
    std::uint32_t* votes = grid.votes + grid.cells() / grid.size[D - 1] * first;
    std::uint32_t cells[capacity + lanes];
    std::size_t listed = 0;
    const auto addListed = [&] {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < listed; ++i) {
            ++votes[cells[i]];
        }
        listed = 0;
    };
    const int most = std::ranges::max(std::span(rays.count, rays.size));
    for (int ray = 0; ray < rays.size; ray += lanes) {
        const auto counts = hn::MaskedLoad(hn::FirstN(d, rays.size - ray), d, rays.count + ray);
        std::array<hn::Vec<decltype(d)>, D> at;
        for (int axis = 0; axis < D; ++axis) {
            at[axis] = hn::LoadU(d, rays.start[axis] + ray) -
                       hn::Set(d, axis == D - 1 ? first << cellBits : 0);
        }
        for (int i = 0; i < most; ++i) {
            auto isInside = hn::RebindMask(du, hn::Set(d, i) < counts);
            auto cell = hn::Zero(du);
            for (int axis = D - 1; axis >= 0; --axis) {
                const auto own = hn::BitCast(du, hn::ShiftRight<cellBits>(at[axis]));
                const auto size = hn::Set(du, extent[axis]);
                isInside = hn::And(isInside, own < size);
                cell = axis == D - 1 ? own : cell * size + own;
                at[axis] += hn::LoadU(d, rays.step[axis] + ray);
            }
            hn::StoreU(hn::Compress(cell, isInside), du, cells + listed);
            listed += hn::CountTrue(du, isInside);
            if (listed >= capacity) {
                addListed();
            }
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
void RayRun::vote(const VoteGrid& grid, int first, int end) const {
    HWY_EXPORT_T(Table, voteWithVectors<D>);
    HWY_DYNAMIC_DISPATCH_T(Table)(*this, grid, first, end);
}

template void RayRun::vote<2>(const VoteGrid&, int, int) const;
template void RayRun::vote<3>(const VoteGrid&, int, int) const;

} // namespace voxcaliper::kernels::hough
#endif
