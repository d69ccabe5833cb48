#include "kernels/superpixels/bass.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/superpixels/bass_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::regions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 8> d;
constexpr hn::RebindToUnsigned<decltype(d)> du;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr Index lanes = hn::MaxLanes(d);
using Floats = hn::Vec<decltype(d)>;
using Labels = hn::Vec<decltype(du)>;

/// Each lane has four values in a row, and each result one of those for all lanes. This is several
/// times as fast as four gathers.
template <class D, class PlaceOfLane>
HWY_INLINE void loadFours(D tag, const PlaceOfLane& placeOf, hn::Vec<D>* columns) {
#if HWY_TARGET == HWY_SCALAR
    std::transform(placeOf(0), placeOf(0) + 4, columns,
                   [&](auto value) { return hn::Set(tag, value); });
#else
    constexpr hn::Repartition<std::uint64_t, D> pairs;
    const auto row = [&](int lane) HWY_ATTR {
        if constexpr (lanes == 4) {
            return hn::LoadU(tag, placeOf(lane));
        } else {
            constexpr hn::Half<D> half;
            return hn::Combine(tag, hn::LoadU(half, placeOf(lane + 4)),
                               hn::LoadU(half, placeOf(lane)));
        }
    };
    const hn::Vec<D> rows[4]{row(0), row(1), row(2), row(3)};
    const auto join = [&](hn::Vec<D> first, hn::Vec<D> second, hn::Vec<D>* both) HWY_ATTR {
        const auto a = hn::BitCast(pairs, first);
        const auto b = hn::BitCast(pairs, second);
        both[0] = hn::BitCast(tag, hn::InterleaveLower(pairs, a, b));
        both[1] = hn::BitCast(tag, hn::InterleaveUpper(pairs, a, b));
    };
    join(hn::InterleaveLower(tag, rows[0], rows[1]), hn::InterleaveLower(tag, rows[2], rows[3]),
         columns);
    join(hn::InterleaveUpper(tag, rows[0], rows[1]), hn::InterleaveUpper(tag, rows[2], rows[3]),
         columns + 2);
#endif
}

/// A bit for each of up to 64 pixels that was stale. Those of the parity are no longer.
HWY_INLINE std::uint64_t takeStale(std::uint8_t* isStale, Index count, Index parity) {
    constexpr hn::CappedTag<std::uint8_t, 32> bytes;
    constexpr Index step = hn::MaxLanes(bytes);
    std::uint64_t bits = 0;
    for (Index i = 0; i < count; i += step) {
        const bool isWhole = count - i >= step;
        const auto flags =
            isWhole ? hn::LoadU(bytes, isStale + i) : hn::LoadN(bytes, isStale + i, count - i);
        bits |= hn::BitsFromMask(bytes, flags != hn::Zero(bytes)) << i;
        const auto place = hn::Iota(bytes, i + parity);
        const auto kept = hn::IfThenElseZero(hn::TestBit(place, hn::Set(bytes, 1)), flags);
        if (isWhole) {
            hn::StoreU(kept, bytes, isStale + i);
        } else {
            hn::StoreN(kept, bytes, isStale + i, count - i);
        }
    }
    return bits;
}

/// Likewise for those with another label at a face.
HWY_INLINE std::uint64_t onBorders(const Label* labels, Index count, Index width) {
    std::uint64_t bits = 0;
    for (Index i = 0; i < count; i += lanes) {
        const auto at = [&](Index step) HWY_ATTR {
            return count - i >= lanes ? hn::LoadU(du, labels + i + step)
                                      : hn::LoadN(du, labels + i + step, count - i);
        };
        const Labels own = at(0);
        const Labels differences =
            (at(-1) ^ own) | (at(1) ^ own) | (at(-width) ^ own) | (at(width) ^ own);
        bits |= hn::BitsFromMask(du, differences != hn::Zero(du)) << i;
    }
    return bits;
}

/// Pixels of one row, one in each lane.
struct Pixels {
    Floats x;
    Floats y;
    Floats colour[3];
    /// The 3 x 3 labels around each, with x fastest.
    Labels around[9];
};

HWY_INLINE Pixels pixelsAt(const PictureSweep& sweep, Index y, const int* xs) {
    Pixels pixels;
    pixels.x = hn::ConvertTo(d, hn::LoadU(di, xs));
    pixels.y = hn::Set(d, static_cast<float>(y));
    const Colours& colours = sweep.colours;
    for (Index plane = 0; plane < 3; ++plane) {
        // With the next pixel's value above it, since no gather takes 16 bits.
        const auto* row = reinterpret_cast<const int*>(
            colours.values + (colours.isGrey ? 0 : plane) * colours.count + y * sweep.width);
        const auto both = hn::GatherOffset(di, row, hn::ShiftLeft<1>(hn::LoadU(di, xs)));
        pixels.colour[plane] = colours.isGrey && plane > 0
                                   ? hn::Zero(d)
                                   : hn::ConvertTo(d, hn::ShiftRight<16>(hn::ShiftLeft<16>(both)));
    }
    for (Index row = 0; row < 3; ++row) {
        // The fourth label is not needed, and must lie in the picture.
        const Index spare = row == 2 ? 1 : 0;
        const Label* first = sweep.labels + (y + row - 1) * sweep.width - 1 - spare;
        Labels four[4];
        loadFours(du, [&](int lane) { return first + xs[lane]; }, four);
        std::copy_n(four + spare, 3, pixels.around + 3 * row);
    }
    return pixels;
}

/// The operations of `Sweep::costOf` and its neighbours' term, in their order.
HWY_INLINE Floats costOf(const PictureSweep& sweep, const Pixels& pixels, Labels label) {
    std::array<Label, lanes> labels{};
    hn::StoreU(label, du, labels.data());
    Floats model[12];
    for (Index part = 0; part < 12; part += 4) {
        loadFours(
            d,
            [&](int lane) {
                return reinterpret_cast<const float*>(sweep.models + labels[lane]) + part;
            },
            model + part);
    }
    const Floats* precision = model + offsetof(Model, precision) / sizeof(float);
    const Floats* centre = model + offsetof(Model, centre) / sizeof(float);
    const auto squareOf = [&](int i) HWY_ATTR {
        return (pixels.colour[i] - model[i]) * (pixels.colour[i] - model[i]);
    };
    const Floats x = pixels.x - centre[0];
    const Floats y = pixels.y - centre[1];
    auto alike = hn::Zero(di);
    for (const int bit : {0, 1, 2, 3, 5, 6, 7, 8}) {
        alike -= hn::BitCast(di, hn::VecFromMask(du, pixels.around[bit] == label));
    }
    return model[offsetof(Model, logVolume) / sizeof(float)] + precision[0] * x * x +
           precision[1] * y * x + precision[2] * y * y +
           hn::Set(d, sweep.colourWeight) * (squareOf(0) + squareOf(1) + squareOf(2)) -
           hn::Set(d, sweep.pottsWeight) * hn::ConvertTo(d, alike);
}

HWY_INLINE void choose(const PictureSweep& sweep, Index y, const int* xs) {
    const Pixels pixels = pixelsAt(sweep, y, xs);
    const Labels own = pixels.around[4];
    Labels ownBits = hn::Zero(du);
    for (const int bit : {0, 1, 2, 3, 5, 6, 7, 8}) {
        ownBits |= hn::IfThenElseZero(pixels.around[bit] == own, hn::Set(du, 1U << bit));
    }
    Floats least = hn::IfThenElse(hn::RebindMask(d, ownBits == hn::Zero(du)),
                                  hn::Set(d, std::numeric_limits<float>::infinity()),
                                  costOf(sweep, pixels, own));
    Labels best = own;
    // The last face comes first. One that has been weighed takes the pixel's own label.
    Labels faces[4]{pixels.around[3], pixels.around[5], pixels.around[1], pixels.around[7]};
    while (true) {
        Labels rival = own;
        for (const Labels& face : faces) {
            rival = hn::IfThenElse(face == own, rival, face);
        }
        if (hn::AllTrue(du, rival == own)) {
            break;
        }
        const Floats cost = costOf(sweep, pixels, rival);
        const auto isBetter = hn::And(hn::RebindMask(du, cost < least), rival != own);
        best = hn::IfThenElse(isBetter, rival, best);
        least = hn::IfThenElse(hn::RebindMask(d, isBetter), cost, least);
        for (Labels& face : faces) {
            face = hn::IfThenElse(face == rival, own, face);
        }
    }
    std::array<Label, lanes> winners{};
    std::array<Label, lanes> neighbours{};
    hn::StoreU(best, du, winners.data());
    hn::StoreU(ownBits, du, neighbours.data());
    for (std::uint64_t moved = hn::BitsFromMask(du, best != own); moved != 0; moved &= moved - 1) {
        const int lane = std::countr_zero(moved);
        if ((*sweep.mayLeave)[neighbours[lane]]) {
            const Index i = y * sweep.width + xs[lane];
            sweep.labels[i] = winners[lane];
            std::fill_n(sweep.isStale + i - sweep.width - 1, 3, 1);
            std::fill_n(sweep.isStale + i + sweep.width - 1, 3, 1);
            sweep.isStale[i - 1] = sweep.isStale[i + 1] = 1;
        }
    }
}

void sweepRow(const PictureSweep& shared, Index y, Index parity, int* listed) {
    const PictureSweep sweep = shared;
    Index count = 0;
    for (Index x = 0; x < sweep.width - 1; x += 64) {
        const Index inner = std::min(Index{64}, sweep.width - 1 - x);
        const Index i = y * sweep.width + x;
        std::uint64_t bits =
            takeStale(sweep.isStale + i, inner, parity) | (sweep.hasNewModels ? ~0ULL : 0);
        bits &= 0x5555555555555555ULL << parity & (x == 0 ? ~1ULL : ~0ULL);
        bits &= bits != 0 ? onBorders(sweep.labels + i, inner, sweep.width) : 0;
        // Few of a row's colours are read, so the processor does not foresee them.
        for (Index plane = 0; bits != 0 && plane < (sweep.colours.isGrey ? 1 : 3); ++plane) {
            const std::int16_t* values = sweep.colours.values + plane * sweep.colours.count + i;
            __builtin_prefetch(values + std::countr_zero(bits));
            __builtin_prefetch(values + std::bit_width(bits) - 1);
        }
        for (; bits != 0; bits &= bits - 1) {
            listed[count++] = static_cast<int>(x) + std::countr_zero(bits);
        }
    }
    if (count > 0) {
        std::fill_n(listed + count, lanes, listed[count - 1]);
    }
    for (Index first = 0; first < count; first += lanes) {
        choose(sweep, y, listed + first);
    }
}

} // namespace
} // namespace voxcaliper::kernels::regions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::regions {

HWY_EXPORT(sweepRow);

void PictureSweep::takeRow(Index y, Index parity, int* listed) const {
    HWY_DYNAMIC_DISPATCH(sweepRow)(*this, y, parity, listed);
}

} // namespace voxcaliper::kernels::regions
#endif
