#pragma once

#include "kernels/runtime/grid.h"

#include <limits>

/// The exact predicates and tie rules of the distance transform, shared by both back ends.
///
/// A pass replaces each line of keys f by min over j of f(j) + weight * (i - j)^2: the lower
/// envelope of one parabola per position (Felzenszwalb and Huttenlocher, 2012).
namespace voxcaliper::kernels::distance {

/// The key of a voxel that has no site so far.
template <class Key>
constexpr Key noSite = std::numeric_limits<Key>::max();

/// `height` is the parabola's value at position 0. The envelope is then the lower convex hull of
/// the points (at, height), which needs no division.
template <class Key>
struct Parabola {
    int at;
    Key height;
};

template <class Key>
HOST_DEVICE Key heightOf(Key key, Key weight, int at) {
    return key + weight * at * at;
}

template <class Key>
HOST_DEVICE Key keyAt(Parabola<Key> parabola, Key weight, int position) {
    return parabola.height + weight * position * (position - 2 * parabola.at);
}

/// Whether `b` is nowhere strictly below both its neighbours `a` and `c`.
HOST_DEVICE bool isHidden(Parabola<std::int32_t> a, Parabola<std::int32_t> b,
                          Parabola<std::int32_t> c) {
    return std::int64_t{b.height - a.height} * (c.at - b.at) >=
           std::int64_t{c.height - b.height} * (b.at - a.at);
}

HOST_DEVICE bool isHidden(Parabola<std::int64_t> a, Parabola<std::int64_t> b,
                          Parabola<std::int64_t> c) {
    // The same products need 78 bits here, so they are taken in halves.
    const auto high = [](std::int64_t value, int run) {
        return std::int64_t{static_cast<std::int32_t>(value >> 32)} * run;
    };
    const auto low = [](std::int64_t value, int run) {
        return static_cast<std::int64_t>(std::uint64_t{static_cast<std::uint32_t>(value)} *
                                         static_cast<std::uint32_t>(run));
    };
    const std::int64_t before = b.height - a.height;
    const std::int64_t after = c.height - b.height;
    const int runBefore = b.at - a.at;
    const int runAfter = c.at - b.at;
    const std::int64_t carry = (low(before, runAfter) - low(after, runBefore)) >> 32;
    return high(before, runAfter) - high(after, runBefore) + carry >= 0;
}

/// Whether `next`, which lies further along, is strictly nearer to `position`.
/// Strictness is the tie rule: the lower position keeps the voxel.
template <class Key>
HOST_DEVICE bool overtakes(Parabola<Key> next, Parabola<Key> current, Key weight, int position) {
    return next.height - current.height < 2 * weight * position * (next.at - current.at);
}

} // namespace voxcaliper::kernels::distance
