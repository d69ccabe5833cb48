#pragma once

#include "kernels/runtime/bits.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/bass.h"

#include <utility>

namespace voxcaliper::kernels::regions {

/// Which voxels a turn takes.
HOST_DEVICE Place phaseOf(int turn, int axes) {
    return {turn >> 1 & 1, turn & 1, axes == 3 ? turn >> 2 & 1 : 0};
}

/// One phase of a sweep: the voxels of one parity, which do not touch and so change in place.
template <int Axes>
struct Sweep {
    /// Neighbours are bits of a 3 x 3 (x 3) block, with x fastest.
    static constexpr int block = Axes == 3 ? 27 : 9;
    static constexpr int middle = block / 2;
    static constexpr std::uint32_t notLeft = 0666666666;
    static constexpr std::uint32_t notTop = 0770770770;

    Place size;
    Colours colours;
    const Model* models;
    Label* labels;
    /// Whether a neighbour has changed since the voxel was last weighed.
    std::uint8_t* isStale;
    float colourWeight;
    /// Of a neighbour in the same slice, and of one in another.
    std::array<float, 2> pottsWeights;
    Place phase;
    bool hasNewModels;
    /// The box that `labels` and `isStale` hold, which may be a copy of a part.
    Place corner;
    Place held;

    static HOST_DEVICE constexpr int faceBit(int face) {
        return middle + (face % 2 == 0 ? -1 : 1) * (face < 2 ? 1 : (face < 4 ? 3 : 9));
    }

    /// Whether the face neighbours among `own` hang together without the middle.
    static HOST_DEVICE bool staysConnected(std::uint32_t own) {
        std::uint32_t faces = 0;
        for (int face = 0; face < 2 * Axes; ++face) {
            faces |= own & 1U << faceBit(face);
        }
        std::uint32_t reached = faces & -faces;
        for (std::uint32_t before = 0; reached != before;) {
            before = reached;
            reached |=
                own & ((before << 1 & notLeft) | (before & notLeft) >> 1 | (before << 3 & notTop) |
                       (before & notTop) >> 3 | before << 9 | before >> 9);
        }
        return (reached & faces) == faces;
    }

    /// Whether the other neighbours already hang together, over corners too.
    static HOST_DEVICE bool opensNoTunnel(std::uint32_t own) {
        const std::uint32_t others = ~own & ((1U << block) - 1) & ~(1U << middle);
        std::uint32_t reached = others & -others;
        for (std::uint32_t before = 0; reached != before;) {
            before = reached;
            reached |= (reached << 1 & notLeft) | (reached & notLeft) >> 1;
            reached |= (reached << 3 & notTop) | (reached & notTop) >> 3;
            reached = (reached | reached << 9 | reached >> 9) & others;
        }
        return reached == others;
    }

    HOST_DEVICE float costOf(const Model& model, const Place& place,
                             const std::array<int, 3>& colour) const {
        float square = 0;
        float cost = model.logVolume;
        std::array<float, 3> gaps{};
        for (int i = 0, part = 0; i < 3; ++i) {
            const float gap = static_cast<float>(colour[i]) - model.colour[i];
            square += gap * gap;
            gaps[i] = static_cast<float>(place[i]) - model.centre[i];
            for (int j = 0; j <= i && i < Axes; ++j) {
                cost += model.precision[part++] * gaps[i] * gaps[j];
            }
        }
        return cost + colourWeight * square;
    }

    /// `IsInner` promises that all neighbours are in the image.
    template <bool IsInner, bool OnlyFaces = false, class Visit>
    HOST_DEVICE void eachNeighbour(const Place& place, Index i, Visit visit) const {
        unrolled<block>([&](auto bit) {
            const Place step{bit % 3 - 1, bit / 3 % 3 - 1, Axes == 3 ? bit / 9 - 1 : 0};
            const int moves = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
            bool isInside = OnlyFaces ? moves == 1 : moves > 0;
            for (int axis = 0; axis < Axes && !IsInner; ++axis) {
                isInside &= step[axis] == 0 ||
                            (step[axis] < 0 ? place[axis] > 0 : place[axis] + 1 < size[axis]);
            }
            if (isInside) {
                visit(bit, i + (Index{step[2]} * held[1] + step[1]) * held[0] + step[0]);
            }
        });
    }

    HOST_DEVICE Place placeOf(const Place& half) const {
        return {2 * half[0] + phase[0], 2 * half[1] + phase[1], 2 * half[2] + phase[2]};
    }

    HOST_DEVICE Index indexOf(const Place& place) const {
        return (Index{place[2]} * held[1] + (place[1] - corner[1])) * held[0] +
               (place[0] - corner[0]);
    }

    template <bool IsInner>
    HOST_DEVICE bool isOnBorder(const Place& place, Index i) const {
        Label differences = 0;
        eachNeighbour<IsInner, true>(
            place, i, [&](int /*unused*/, Index next) { differences |= labels[next] ^ labels[i]; });
        return differences != 0;
    }

    /// Whether the voxel is to be weighed now. If so, it is no longer stale.
    template <bool IsInner>
    HOST_DEVICE bool takeIfDue(const Place& place) const {
        const Index i = indexOf(place);
        if (!hasNewModels && isStale[i] == 0) {
            return false;
        }
        isStale[i] = 0;
        return isOnBorder<IsInner>(place, i);
    }

    HOST_DEVICE void operator()(const Place& half, Index /*unused*/) const {
        if (const Place place = placeOf(half); takeIfDue<false>(place)) {
            choose<false>(place, indexOf(place));
        }
    }

    void takeRowInVectors(const Place& first, int halves, int* listed) const {
        static const auto mayLeave = [] {
            std::array<bool, 512> table{};
            for (std::uint32_t own = 0; own < table.size(); ++own) {
                table[own] = staysConnected(own);
            }
            return table;
        }();
        if (first[0] == 0) {
            (*this)({0, first[1] / 2, 0}, 0);
        }
        if (first[0] + 2 * halves > size[0]) {
            (*this)({halves - 1, first[1] / 2, 0}, 0);
        }
        PictureSweep{size[0],      colours,         models,       labels,   isStale,
                     colourWeight, pottsWeights[0], hasNewModels, &mayLeave}
            .takeRow(first[1], first[0], listed);
    }

    /// The same for a row on the CPU. It lists the work first, with no branch to guess.
    void takeRow(int y, int z, int halves, int* listed) const {
        const Place first = placeOf({0, y, z});
        const bool isInner = first[1] > 0 && first[1] + 1 < size[1] &&
                             (Axes == 2 || (first[2] > 0 && first[2] + 1 < size[2]));
        if (Axes == 2 && isInner && halves > 2) {
            takeRowInVectors(first, halves, listed);
            return;
        }
        const Index row = indexOf(first) - first[0];
        int count = 0;
        for (int half = 0; half < halves; ++half) {
            if (isInner && half > 0 && half + 1 < halves) {
                const int x = listed[count] = first[0] + 2 * half;
                count += (std::exchange(isStale[row + x], 0) | (hasNewModels ? 1 : 0)) != 0 ? 1 : 0;
            } else {
                (*this)({half, y, z}, 0);
            }
        }
        int onBorder = 0;
        for (int i = 0; i < count; ++i) {
            const int x = listed[onBorder] = listed[i];
            onBorder += isOnBorder<true>({}, row + x) ? 1 : 0;
        }
        for (int i = 0; i < onBorder; ++i) {
            choose<true>({listed[i], first[1], first[2]}, row + listed[i]);
        }
    }

    template <bool IsInner>
    HOST_DEVICE void choose(const Place& place, Index i) const {
        const Label own = labels[i];
        std::array<Label, block> around{};
        eachNeighbour<IsInner>(place, i, [&](int bit, Index next) { around[bit] = labels[next]; });
        const auto holding = [&](Label label) {
            std::uint32_t bits = 0;
            unrolled<block>([&](auto bit) { bits |= around[bit] == label ? 1U << bit : 0; });
            return bits;
        };
        // The face neighbours whose labels are yet to be weighed.
        std::uint32_t rivals = 0;
        unrolled<2 * Axes>([&](auto face) {
            const Label label = around[faceBit(face)];
            rivals |= label != own && label != 0 ? 1U << faceBit(face) : 0;
        });
        const std::array<int, 3> colour =
            colours.at((Index{place[2]} * size[1] + place[1]) * size[0] + place[0]);
        const auto weigh = [&](Label label, std::uint32_t bits) {
            constexpr std::uint32_t slice = Axes == 3 ? 0777000 : 0777;
            return costOf(models[label], place, colour) -
                   pottsWeights[0] * static_cast<float>(countBits(bits & slice)) -
                   pottsWeights[1] * static_cast<float>(countBits(bits & ~slice));
        };
        const std::uint32_t ownBits = holding(own);
        float least = ownBits == 0 ? std::numeric_limits<float>::infinity() : weigh(own, ownBits);
        Label best = own;
        while (rivals != 0) {
            Label label = 0;
            unrolled<2 * Axes>([&](auto face) {
                label = (rivals >> faceBit(face) & 1) != 0 ? around[faceBit(face)] : label;
            });
            const std::uint32_t bits = holding(label);
            const float cost = weigh(label, bits);
            best = cost < least ? label : best;
            least = std::min(least, cost);
            rivals &= ~bits;
        }
        // A loop could never be cut again, and would pin its voxels. Volumes are prone to them.
        if (best != own && staysConnected(ownBits) &&
            (Axes == 2 || (opensNoTunnel(ownBits) && staysConnected(holding(best))))) {
            labels[i] = best;
            eachNeighbour<IsInner>(place, i,
                                   [&](int /*unused*/, Index next) { isStale[next] = 1; });
        }
    }
};

} // namespace voxcaliper::kernels::regions
