#pragma once

#include "kernels/filters/median_network.h"
#include "kernels/runtime/launch.cuh"

#include <set>

/// The median of 3 x 3 x 3. Each slice's nine values are sorted once, and two voxels in a column
/// share the merging of the two slices that both read.
namespace voxcaliper::kernels::medians {

template <int Count>
using Sorted = std::array<float, Count>;

template <int First, int Stride, int Count, std::size_t All>
HOST_DEVICE Sorted<Count> picked(const std::array<float, All>& values) {
    Sorted<Count> part{};
    unrolled<Count>([&](auto i) { part[i] = values[First + i * Stride]; });
    return part;
}

/// Batcher's odd-even merge. The compiler drops what an unused result alone depends on.
template <std::size_t A, std::size_t B>
HOST_DEVICE Sorted<A + B> merged(const std::array<float, A>& a, const std::array<float, B>& b) {
    if constexpr (A == 0) {
        return b;
    } else if constexpr (B == 0) {
        return a;
    } else if constexpr (A + B == 2) {
        return {fminf(a[0], b[0]), fmaxf(a[0], b[0])};
    } else {
        const auto even = merged(picked<0, 2, (A + 1) / 2>(a), picked<0, 2, (B + 1) / 2>(b));
        const auto odd = merged(picked<1, 2, A / 2>(a), picked<1, 2, B / 2>(b));
        constexpr int pairs = (A + B - 1) / 2 < A / 2 + B / 2 ? (A + B - 1) / 2 : A / 2 + B / 2;
        Sorted<A + B> all{even[0]};
        all.back() = A % 2 == 1 ? even.back() : odd.back();
        unrolled<pairs>([&](auto i) {
            all[2 * i + 1] = fminf(odd[i], even[i + 1]);
            all[2 * i + 2] = fmaxf(odd[i], even[i + 1]);
        });
        return all;
    }
}

template <std::size_t Count>
HOST_DEVICE Sorted<Count> sorted(const std::array<float, Count>& values) {
    if constexpr (Count == 1) {
        return values;
    } else {
        return merged(sorted(picked<0, 1, Count / 2>(values)),
                      sorted(picked<Count / 2, 1, (Count + 1) / 2>(values)));
    }
}

inline bool isCube(const std::vector<Place>& steps) {
    const auto isNear = [](int step) { return std::abs(step) <= 1; };
    return steps.size() == 27 && std::set(steps.begin(), steps.end()).size() == 27 &&
           std::ranges::all_of(steps | std::views::join, isNear);
}

/// Takes a part of a column along z.
struct CubeMedian {
    static constexpr int slices = 32;

    const float* input;
    Place size;
    float* output;

    static HOST_DEVICE float middleOf(const Sorted<18>& two, const Sorted<9>& third) {
        // The 14 lowest are the first few of one list and the rest of the other.
        float middle = two[13];
        unrolled<9>([&](auto i) { middle = fminf(middle, fmaxf(third[i], two[12 - i])); });
        return middle;
    }

    HOST_DEVICE void operator()(const Place& part, Index /*unused*/) const {
        const auto within = [&](int at, int axis) { return std::clamp(at, 0, size[axis] - 1); };
        const Index apart = Index{size[0]} * size[1];
        std::array<std::uint32_t, 9> inSlice{};
        unrolled<9>([&](auto i) {
            inSlice[i] = static_cast<std::uint32_t>(within(part[1] + i / 3 - 1, 1)) * size[0] +
                         within(part[0] + i % 3 - 1, 0);
        });
        const auto sortedIn = [&](int z) {
            const float* slice = input + within(z, 2) * apart;
            std::array<float, 9> values{};
            unrolled<9>([&](auto i) { values[i] = orderable(slice[inSlice[i]]); });
            return sorted(values);
        };
        const int first = part[2] * slices;
        const int end = std::min(first + slices, size[2]);
        Sorted<9> before = sortedIn(first - 1);
        Sorted<9> own = sortedIn(first);
        for (int z = first; z < end; z += 2) {
            const Sorted<9> next = sortedIn(z + 1);
            const Sorted<9> after = sortedIn(z + 2);
            const Sorted<18> both = merged(own, next);
            output[z * apart + inSlice[4]] = middleOf(both, before);
            if (z + 1 < end) {
                output[(z + 1) * apart + inSlice[4]] = middleOf(both, after);
            }
            before = next;
            own = after;
        }
    }
};

} // namespace voxcaliper::kernels::medians
