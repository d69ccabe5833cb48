// Highway includes this once for each kind of processor.
#if defined(VOXCALIPER_VECTOR_SAMPLER) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXCALIPER_VECTOR_SAMPLER
#undef VOXCALIPER_VECTOR_SAMPLER
#else
#define VOXCALIPER_VECTOR_SAMPLER
#endif

#include "kernels/circles/field.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::hough::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int lanes = hn::MaxLanes(hn::CappedTag<float, 16>());
constexpr hn::FixedTag<float, lanes> d;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr hn::RebindToUnsigned<decltype(d)> du;
constexpr hn::Repartition<std::uint64_t, decltype(d)> wide;
using Floats = hn::Vec<decltype(d)>;
using Ints = hn::Vec<decltype(di)>;

HWY_INLINE Floats all(float value) {
    return hn::Set(d, value);
}

/// Fills a vector with the two values at each of some places. Plain loads beat a gather, on AMD's
/// processors by far.
template <class Tag>
HWY_INLINE hn::Vec<Tag> pairsAt(Tag tag, const float* values, const std::uint64_t* places) {
    constexpr int count = hn::MaxLanes(Tag());
    if constexpr (count == 2) {
        return hn::LoadU(tag, values + *places);
    } else {
        constexpr hn::Half<Tag> half;
        return hn::Combine(tag, pairsAt(half, values, places + count / 4),
                           pairsAt(half, values, places));
    }
}

/// `Field::at` for many points. Locating all before reading any lets the reads overlap, which
/// otherwise wait on a long chain of arithmetic each.
template <int D, int C>
class Sampler {
public:
    static constexpr int capacity = 32;

    explicit Sampler(const Field<D, C>& field) : field_(field) {
        for (int axis = 0; axis < D; ++axis) {
            last_[axis] = all(static_cast<float>(field.size[axis] - 1));
            lastButOne_[axis] = hn::Set(di, field.size[axis] - 2);
        }
    }

    HWY_INLINE void locate(int slot, const std::array<Floats, D>& voxel) {
        std::array<hn::Vec<decltype(du)>, D> whole;
        for (int axis = 0; axis < D; ++axis) {
            const Floats within =
                hn::Min(hn::Max(voxel[axis] - all(field_.origin[axis]), all(0)), last_[axis]);
            const Ints below = hn::Min(hn::ConvertInRangeTo(di, within), lastButOne_[axis]);
            shares_[slot][axis] = within - hn::ConvertTo(d, below);
            whole[axis] = hn::BitCast(du, below);
        }
        const auto row = D == 2 ? whole[1] : whole[D - 1] * hn::Set(du, field_.size[1]) + whole[1];
        const auto width = hn::Set(du, field_.size[0]);
        hn::StoreU(hn::MulEven(row, width) + hn::PromoteEvenTo(wide, whole[0]), wide,
                   voxels_[slot]);
        hn::StoreU(hn::MulOdd(row, width) + hn::PromoteOddTo(wide, whole[0]), wide,
                   voxels_[slot] + lanes / 2);
    }

    HWY_INLINE std::array<Floats, C> read(int slot) const {
        std::array<Floats, C> colour;
        for (int c = 0; c < C; ++c) {
            colour[c] = inPlane(field_.planes[c], slot);
            if constexpr (D == 3) {
                colour[c] += shares_[slot][2] *
                             (inPlane(field_.planes[c] + field_.stride(2), slot) - colour[c]);
            }
        }
        return colour;
    }

private:
    /// Between each lane's voxel and the next along x. One load brings both.
    HWY_INLINE Floats alongRow(const float* row, int slot) const {
        const Floats even = pairsAt(d, row, voxels_[slot]);
        const Floats odd = pairsAt(d, row, voxels_[slot] + lanes / 2);
        const Floats left = hn::InterleaveEven(d, even, odd);
        return left + shares_[slot][0] * (hn::InterleaveOdd(d, even, odd) - left);
    }

    HWY_INLINE Floats inPlane(const float* plane, int slot) const {
        const Floats upper = alongRow(plane, slot);
        return upper + shares_[slot][1] * (alongRow(plane + field_.size[0], slot) - upper);
    }

    const Field<D, C> field_;
    Floats last_[D];
    Ints lastButOne_[D];
    Floats shares_[capacity][D];
    /// The even lanes', and then the odd lanes'.
    std::uint64_t voxels_[capacity][lanes];
};

} // namespace voxcaliper::kernels::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
