#include "kernels/circles/walk.h"

#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/circles/walk_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/circles/vector_sampler.h"

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::hough::HWY_NAMESPACE {
namespace {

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
        float headings[D][sectorCount<D>];
        float lengths[sectorCount<D>];
        std::int32_t steps[sectorCount<D>];
        for (int sector = 0; sector < sectorCount<D>; ++sector) {
            for (int axis = 0; axis < D; ++axis) {
                headings[axis][sector] = walk_.spokes[sector].heading[axis];
            }
            lengths[sector] = walk_.spokes[sector].step;
        }
        for (int first = 0; first < sectorCount<D>; first += lanes) {
            const Floats exact = all(walk_.reach) / hn::LoadU(d, lengths + first) + all(1.5F);
            hn::StoreU(hn::ConvertTo(di, exact), di, steps + first);
        }
        for (int first = 0; first < sectorCount<D>; first += lanes) {
            walkSectors(first, load(headings, first), hn::LoadU(d, lengths + first),
                        hn::LoadU(di, steps + first));
        }
        placePeaks();
    }

private:
    using Points = std::array<Floats, D>;
    using Colours = std::array<Floats, C>;

    static constexpr int slots = Sampler<D, C>::capacity;
    /// A step's three slopes need this many colours besides its own.
    static constexpr int extraSlots = 3;
    static constexpr int mostPeaks = slots / (2 * D) * lanes;

    /// Peaks are rare, so they wait here until they fill some vectors.
    struct Peaks {
        int sector[mostPeaks];
        float step[mostPeaks];
        float before[mostPeaks];
        float own[mostPeaks];
        float after[mostPeaks];
        float change[C][mostPeaks];
        /// Of their spokes.
        float length[mostPeaks];
        float heading[D][mostPeaks];
        float facing[D][mostPeaks];
    };

    /// A long walk is the first near its centre, and reads most of the square around it.
    void prefetch() const {
        const Field<D, C>& field = walk_.field;
        const auto end = [&](int axis, float side) {
            const float half = (walk_.fit.radius + walk_.reach) / field.spacing[axis] + 2;
            return std::clamp(
                static_cast<int>(walk_.fit.voxel[axis] - field.origin[axis] + side * half), 0,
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

    template <int N>
    static HWY_INLINE Points load(const float (&columns)[D][N], int first) {
        Points points;
        for (int axis = 0; axis < D; ++axis) {
            points[axis] = hn::LoadU(d, columns[axis] + first);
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

    void walkSectors(int first, const Points& heading, Floats length, Ints steps) {
        const int most = hn::ReduceMax(di, steps);
        for (int from = 1 - most; from < most; from += slots - extraSlots) {
            const int used = std::min(most - from + extraSlots, slots);
            Floats offset = all(static_cast<float>(from) - 1.5F);
            for (int slot = 0; slot < used; ++slot) {
                sampler_.locate(slot, fromCentre(heading, all(walk_.fit.radius) + offset * length));
                offset += all(1);
            }
            findPeaks(first, from, used, steps);
        }
    }

    /// Along the located slots, of which the third ends step `from`.
    void findPeaks(int firstSector, int from, int used, Ints steps) {
        float slopes[slots * lanes];
        float changes[C][slots * lanes];
        Colours inner = sampler_.read(0);
        for (int slot = 1; slot < used; ++slot) {
            const Colours outer = sampler_.read(slot);
            Colours change;
            for (int c = 0; c < C; ++c) {
                change[c] = inner[c] - outer[c];
                hn::StoreU(change[c], d, &changes[c][slot * lanes]);
            }
            hn::StoreU(slopeOf(change), d, &slopes[slot * lanes]);
            inner = outer;
        }
        std::int32_t places[slots * lanes];
        std::size_t count = 0;
        for (int slot = 2; slot + 1 < used; ++slot) {
            const float* here = &slopes[slot * lanes];
            const Floats own = hn::LoadU(d, here);
            const auto isNear = hn::RebindMask(d, hn::Set(di, std::abs(from + slot - 2)) < steps);
            const auto isPeak =
                hn::RebindMask(di, hn::And(hn::And(isNear, own > all(walk_.leastSlope)),
                                           hn::And(own > hn::LoadU(d, here - lanes),
                                                   own >= hn::LoadU(d, here + lanes))));
            hn::StoreU(hn::Compress(hn::Iota(di, slot * lanes), isPeak), di, places + count);
            count += hn::CountTrue(di, isPeak);
        }
        for (const int place : std::span(places, count)) {
            const int i = count_++;
            const int step = from + place / lanes - 2;
            peaks_.sector[i] = firstSector + place % lanes;
            peaks_.step[i] = static_cast<float>(step);
            peaks_.before[i] = slopes[place - lanes];
            peaks_.own[i] = slopes[place];
            peaks_.after[i] = slopes[place + lanes];
            for (int c = 0; c < C && C > 1; ++c) {
                peaks_.change[c][i] = changes[c][place];
            }
            copySpoke(i);
            if (count_ == mostPeaks) {
                placePeaks();
            }
        }
    }

    HWY_INLINE void copySpoke(int peak) {
        const Spoke& spoke = walk_.spokes[peaks_.sector[peak]];
        peaks_.length[peak] = spoke.step;
        for (int axis = 0; axis < D; ++axis) {
            peaks_.heading[axis][peak] = spoke.heading[axis];
            peaks_.facing[axis][peak] = spoke.facing[axis];
        }
    }

    /// Where a vector of peaks has its two slots for the gradient along an axis.
    static int slotOf(int firstPeak, int axis) { return 2 * (firstPeak / lanes * D + axis); }

    HWY_INLINE Floats turnOf(int firstPeak) const {
        Points gradient;
        for (int axis = 0; axis < D; ++axis) {
            const Colours from = sampler_.read(slotOf(firstPeak, axis));
            const Colours to = sampler_.read(slotOf(firstPeak, axis) + 1);
            gradient[axis] = all(0);
            for (int c = 0; c < C; ++c) {
                const Floats weight = C == 1 ? all(1) : hn::LoadU(d, peaks_.change[c] + firstPeak);
                gradient[axis] += weight * (to[c] - from[c]);
            }
        }
        const Points facing = load(peaks_.facing, firstPeak);
        const Floats agreement = dot(gradient, facing);
        const Floats cosineSquare =
            agreement / dot(gradient, gradient) * agreement / dot(facing, facing);
        return (all(1) - cosineSquare) / all(Walk<D, C>::mostTurn);
    }

    /// For a vector of peaks, and the points for their gradients. One out of sight is at distance
    /// 0.
    HWY_INLINE void locatePeaks(int first, float* distances, float* variances) {
        const Floats length = hn::LoadU(d, peaks_.length + first);
        const Floats before = hn::LoadU(d, peaks_.before + first);
        const Floats own = hn::LoadU(d, peaks_.own + first);
        const Floats after = hn::LoadU(d, peaks_.after + first);
        const Floats bend = (own - before) + (own - after);
        const Floats unbounded = all(walk_.fit.radius) +
                                 hn::LoadU(d, peaks_.step + first) * length +
                                 length * (after - before) / (all(2) * bend);
        auto holds = unbounded > all(0);
        const Floats distance = hn::IfThenElseZero(holds, unbounded);
        const Points voxel = fromCentre(load(peaks_.heading, first), distance);
        for (int axis = 0; axis < D; ++axis) {
            const float last = static_cast<float>(walk_.field.size[axis]) - 1.5F;
            const Floats held = voxel[axis] - all(walk_.field.origin[axis]);
            holds = hn::And(holds, hn::And(held >= all(0.5F), held <= all(last)));
            Points beside = voxel;
            beside[axis] = voxel[axis] - all(0.75F);
            sampler_.locate(slotOf(first, axis), beside);
            beside[axis] = voxel[axis] + all(0.75F);
            sampler_.locate(slotOf(first, axis) + 1, beside);
        }
        hn::StoreU(hn::IfThenElseZero(holds, distance), d, distances + first);
        hn::StoreU(length * length * own / bend, d, variances + first);
    }

    HWY_NOINLINE void placePeaks() {
        float distances[mostPeaks];
        float variances[mostPeaks];
        float turns[mostPeaks];
        for (int first = 0; first < count_; first += lanes) {
            locatePeaks(first, distances, variances);
        }
        for (int first = 0; first < count_; first += lanes) {
            hn::StoreU(turnOf(first), d, turns + first);
        }
        for (int i = 0; i < count_; ++i) {
            if (distances[i] > 0 && turns[i] < 1) {
                found_.push_back(
                    {peaks_.sector[i], {distances[i], peaks_.own[i], variances[i], turns[i]}});
            }
        }
        count_ = 0;
    }

    const Walk<D, C> walk_;
    std::vector<SectorCrossing>& found_;
    Sampler<D, C> sampler_{walk_.field};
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
