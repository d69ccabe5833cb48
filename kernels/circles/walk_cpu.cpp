#include "kernels/circles/walk.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/circles/walk_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::hough::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int lanes = hn::MaxLanes(hn::CappedTag<float, 16>());
constexpr hn::FixedTag<float, lanes> d;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr hn::Repartition<Index, decltype(d)> wide;
using Floats = hn::Vec<decltype(d)>;
using Ints = hn::Vec<decltype(di)>;
using Indices = std::array<Index, lanes>;

HWY_INLINE Floats all(float value) {
    return hn::Set(d, value);
}

/// Fills a vector with the two values at each of some places. Plain loads beat a gather, on AMD's
/// processors by far.
template <class Tag>
HWY_INLINE hn::Vec<Tag> pairsAt(Tag tag, const float* values, const Index* places) {
    constexpr int count = hn::MaxLanes(Tag());
    if constexpr (count == 2) {
        return hn::LoadU(tag, values + *places);
    } else {
        constexpr hn::Half<Tag> half;
        return hn::Combine(tag, pairsAt(half, values, places + count / 4),
                           pairsAt(half, values, places));
    }
}

/// `Walk` with a sector in each lane. Every value comes from the same operations in the same order.
template <int D, int C>
class VectorWalk {
public:
    VectorWalk(const Walk<D, C>& walk, std::vector<SectorCrossing>& found)
        : walk_(walk), found_(found) {}

    void run() {
        if (D == 2 && walk_.reach > walk_.fit.radius / 3) {
            prefetch();
        }
        for (int first = 0; first < sectorCount<D>; first += lanes) {
            findPeaks(hn::Iota(di, first));
        }
        placePeaks();
    }

private:
    using Points = std::array<Floats, D>;
    using Colours = std::array<Floats, C>;

    static constexpr int capacity = 128;

    /// Peaks are rare, so they wait here until they fill some vectors.
    struct Peaks {
        std::int32_t sector[capacity];
        float step[capacity];
        float before[capacity];
        float own[capacity];
        float after[capacity];
        float change[C][capacity];
    };

    /// A long walk is the first near its centre, and reads most of the square around it.
    void prefetch() const {
        const Field<D, C>& field = walk_.field;
        const auto end = [&](int axis, float side) {
            const float half = (walk_.fit.radius + walk_.reach) / field.spacing[axis] + 2;
            return std::clamp(static_cast<int>(walk_.fit.voxel[axis] + side * half), 0,
                              field.size[axis] - 1);
        };
        constexpr int cacheLine = 64 / sizeof(float);
        for (const float* plane : field.planes) {
            for (int y = end(1, -1); y <= end(1, 1); ++y) {
                for (int x = end(0, -1); x <= end(0, 1); x += cacheLine) {
                    __builtin_prefetch(plane + y * field.stride(1) + x, 0, 2);
                }
            }
        }
    }

    HWY_INLINE Floats ofSpokes(const float& member, Ints sectors) const {
        return hn::GatherIndex(d, &member, sectors * hn::Set(di, sizeof(Spoke) / sizeof(float)));
    }

    HWY_INLINE Points ofSpokes(const Point& member, Ints sectors) const {
        Points points;
        for (int axis = 0; axis < D; ++axis) {
            points[axis] = ofSpokes(member[axis], sectors);
        }
        return points;
    }

    HWY_INLINE Points fromCentre(const Points& heading, Floats length) const {
        Points voxel;
        for (int axis = 0; axis < D; ++axis) {
            voxel[axis] = all(walk_.fit.voxel[axis]) + length * heading[axis];
        }
        return voxel;
    }

    /// Between each lane's voxel and the next along x. One load brings both.
    static HWY_INLINE Floats alongRow(const float* row, const Indices& voxels, Floats share) {
        const Floats low = pairsAt(d, row, voxels.data());
        const Floats high = pairsAt(d, row, voxels.data() + lanes / 2);
        const Floats left = hn::ConcatEven(d, high, low);
        return left + share * (hn::ConcatOdd(d, high, low) - left);
    }

    HWY_INLINE Floats inPlane(const float* plane, const Indices& voxels,
                              const Points& share) const {
        const Floats upper = alongRow(plane, voxels, share[0]);
        return upper + share[1] * (alongRow(plane + walk_.field.size[0], voxels, share[0]) - upper);
    }

    HWY_INLINE Colours at(const Points& voxel) const {
        const Field<D, C>& field = walk_.field;
        std::array halves{hn::Zero(wide), hn::Zero(wide)};
        Points share;
        for (int axis = 0; axis < D; ++axis) {
            const Floats within = hn::Min(hn::Max(voxel[axis], all(0)),
                                          all(static_cast<float>(field.size[axis] - 1)));
            const Ints whole =
                hn::Min(hn::ConvertInRangeTo(di, within), hn::Set(di, field.size[axis] - 2));
            share[axis] = within - hn::ConvertTo(d, whole);
            const auto stride = hn::Set(wide, field.stride(axis));
            halves[0] += hn::PromoteLowerTo(wide, whole) * stride;
            halves[1] += hn::PromoteUpperTo(wide, whole) * stride;
        }
        Indices first;
        hn::StoreU(halves[0], wide, first.data());
        hn::StoreU(halves[1], wide, first.data() + lanes / 2);
        asm("" : "+m"(first)); // Taking them out of the registers one by one is slower.
        Colours colour;
        for (int c = 0; c < C; ++c) {
            colour[c] = inPlane(field.planes[c], first, share);
            if constexpr (D == 3) {
                colour[c] += share[2] *
                             (inPlane(field.planes[c] + field.stride(2), first, share) - colour[c]);
            }
        }
        return colour;
    }

    template <std::size_t N>
    static HWY_INLINE Floats dot(const std::array<Floats, N>& a, const std::array<Floats, N>& b) {
        Floats sum = a[0] * b[0];
        for (std::size_t i = 1; i < N; ++i) {
            sum += a[i] * b[i];
        }
        return sum;
    }

    HWY_INLINE Floats slopeOf(const Colours& change) const {
        if constexpr (C == 1) {
            return all(walk_.fit.sign) * change[0];
        } else {
            const Floats size = all(walk_.fit.sign) * hn::Sqrt(dot(change, change) / all(3));
            return hn::IfThenElse(change[0] + change[1] + change[2] < all(0), hn::Neg(size), size);
        }
    }

    void findPeaks(Ints sectors) {
        const Points heading = ofSpokes(walk_.spokes->heading, sectors);
        const Floats length = ofSpokes(walk_.spokes->step, sectors);
        const Ints steps = hn::ConvertTo(di, all(walk_.reach) / length + all(1.5F));
        const int most = hn::ReduceMax(di, steps);
        Colours inner{};
        Colours change{};
        Floats own = all(0);
        Floats after = all(0);
        for (int step = -most - 2; step < most; ++step) {
            const Colours outer = at(fromCentre(
                heading, all(walk_.fit.radius) + all(static_cast<float>(step) + 1.5F) * length));
            Colours nextChange;
            for (int c = 0; c < C; ++c) {
                nextChange[c] = inner[c] - outer[c];
            }
            const Floats before = own;
            own = after;
            after = slopeOf(nextChange);
            const auto isPeak =
                hn::And(hn::And(hn::RebindMask(d, hn::Set(di, std::abs(step)) < steps),
                                own > all(walk_.leastSlope)),
                        hn::And(own > before, own >= after));
            const auto keep = [&](Floats values, float* column) {
                hn::StoreU(hn::Compress(values, isPeak), d, column + count_);
            };
            hn::StoreU(hn::Compress(sectors, hn::RebindMask(di, isPeak)), di,
                       peaks_.sector + count_);
            hn::StoreU(all(static_cast<float>(step)), d, peaks_.step + count_);
            keep(before, peaks_.before);
            keep(own, peaks_.own);
            keep(after, peaks_.after);
            for (int c = 0; c < C && C > 1; ++c) {
                keep(change[c], peaks_.change[c]);
            }
            count_ += static_cast<int>(hn::CountTrue(d, isPeak));
            if (count_ > capacity - lanes) {
                placePeaks();
            }
            inner = outer;
            change = nextChange;
        }
    }

    HWY_INLINE Floats turnAt(const Points& voxel, const Points& facing, int firstPeak) const {
        Points gradient;
        for (int axis = 0; axis < D; ++axis) {
            Points before = voxel;
            Points after = voxel;
            before[axis] -= all(0.75F);
            after[axis] += all(0.75F);
            const Colours from = at(before);
            const Colours to = at(after);
            gradient[axis] = all(0);
            for (int c = 0; c < C; ++c) {
                const Floats weight = C == 1 ? all(1) : hn::LoadU(d, peaks_.change[c] + firstPeak);
                gradient[axis] += weight * (to[c] - from[c]);
            }
        }
        const Floats agreement = dot(gradient, facing);
        const Floats cosineSquare =
            agreement / dot(gradient, gradient) * agreement / dot(facing, facing);
        return (all(1) - cosineSquare) / all(Walk<D, C>::mostTurn);
    }

    HWY_NOINLINE void placePeaks() {
        for (int first = 0; first < count_; first += lanes) {
            const auto isUsed = hn::FirstN(d, count_ - first);
            const Ints sectors =
                hn::MaskedLoad(hn::RebindMask(di, isUsed), di, peaks_.sector + first);
            const Floats length = ofSpokes(walk_.spokes->step, sectors);
            const Floats before = hn::LoadU(d, peaks_.before + first);
            const Floats own = hn::LoadU(d, peaks_.own + first);
            const Floats after = hn::LoadU(d, peaks_.after + first);
            const Floats bend = (own - before) + (own - after);
            const Floats unbounded = all(walk_.fit.radius) +
                                     hn::LoadU(d, peaks_.step + first) * length +
                                     length * (after - before) / (all(2) * bend);
            auto holds = hn::And(isUsed, unbounded > all(0));
            const Floats distance = hn::IfThenElseZero(holds, unbounded);
            const Points voxel = fromCentre(ofSpokes(walk_.spokes->heading, sectors), distance);
            for (int axis = 0; axis < D; ++axis) {
                const float last = static_cast<float>(walk_.field.size[axis]) - 1.5F;
                holds = hn::And(holds, hn::And(voxel[axis] >= all(0.5F), voxel[axis] <= all(last)));
            }
            const Floats turn = turnAt(voxel, ofSpokes(walk_.spokes->facing, sectors), first);
            float values[3][lanes];
            hn::StoreU(distance, d, values[0]);
            hn::StoreU(length * length * own / bend, d, values[1]);
            hn::StoreU(turn, d, values[2]);
            for (std::uint64_t left = hn::BitsFromMask(d, hn::And(holds, turn < all(1))); left != 0;
                 left &= left - 1) {
                const int lane = std::countr_zero(left);
                found_.push_back({peaks_.sector[first + lane],
                                  {values[0][lane], peaks_.own[first + lane], values[1][lane],
                                   values[2][lane]}});
            }
        }
        count_ = 0;
    }

    const Walk<D, C> walk_;
    std::vector<SectorCrossing>& found_;
    Peaks peaks_{};
    int count_ = 0;
};

template <class AnyWalk>
void crossWithVectors(const AnyWalk& walk, std::vector<SectorCrossing>& found) {
    VectorWalk(walk, found).run();
}

} // namespace
} // namespace voxcaliper::kernels::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::hough {

template <int D, int C>
void Walk<D, C>::alongAll(std::vector<SectorCrossing>& found) const {
    found.clear();
    HWY_EXPORT_T(Table, crossWithVectors<Walk>);
    HWY_DYNAMIC_DISPATCH_T(Table)(*this, found);
}

template struct Walk<2, 1>;
template struct Walk<2, 3>;
template struct Walk<3, 1>;
template struct Walk<3, 3>;

} // namespace voxcaliper::kernels::hough
#endif
