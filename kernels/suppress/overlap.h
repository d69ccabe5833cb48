#pragma once

#include "kernels/suppress/suppress.h"

#include <algorithm>
#include <cmath>
#include <numbers>

/// Overlaps in float32, from operations that round alike on both back ends.
namespace voxcaliper::kernels::suppression {

HOST_DEVICE float shareOf(float both, float first, float second, Overlap overlap) {
    if (overlap == Overlap::Any) {
        return 1;
    }
    return both / (overlap == Overlap::OfUnion ? first + second - both : std::min(first, second));
}

template <int D>
struct Box {
    static constexpr int axes = D;
    float low[D];
    float high[D];

    HOST_DEVICE double from(int axis) const { return low[axis]; }
    HOST_DEVICE double to(int axis) const { return high[axis]; }

    HOST_DEVICE float overlapWith(const Box& other, Overlap overlap) const {
        float both = 1;
        float own = 1;
        float others = 1;
        for (int axis = 0; axis < D; ++axis) {
            const float shared =
                std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]);
            if (shared <= 0) {
                return 0;
            }
            both *= shared;
            own *= high[axis] - low[axis];
            others *= other.high[axis] - other.low[axis];
        }
        return shareOf(both, own, others, overlap);
    }
};

/// Abramowitz and Stegun 4.4.46, good to 2e-8. The libraries' versions differ in their last bits.
HOST_DEVICE float arcCosine(float cosine) {
    const float x = std::min(std::abs(cosine), 1.0F);
    float sum = -0.0012624911F;
    for (const float term : {0.0066700901F, -0.0170881256F, 0.0308918810F, -0.0501743046F,
                             0.0889789874F, -0.2145988016F, 1.5707963050F}) {
        sum = sum * x + term;
    }
    sum *= std::sqrt(1 - x);
    return cosine < 0 ? std::numbers::pi_v<float> - sum : sum;
}

template <int D>
struct Round {
    static constexpr int axes = D;
    float centre[D];
    float radius;

    HOST_DEVICE double from(int axis) const { return double{centre[axis]} - radius; }
    HOST_DEVICE double to(int axis) const { return double{centre[axis]} + radius; }

    /// The share of a disc or sphere beyond a plane at `height` radii from its centre.
    static HOST_DEVICE float capShare(float height) {
        const float h = std::min(std::max(height, -1.0F), 1.0F);
        if constexpr (D == 2) {
            return (arcCosine(h) - h * std::sqrt(1 - h * h)) / std::numbers::pi_v<float>;
        }
        return (1 - h) * (1 - h) * (2 + h) / 4;
    }

    HOST_DEVICE float overlapWith(const Round& other, Overlap overlap) const {
        float square = 0;
        for (int axis = 0; axis < D; ++axis) {
            square += (centre[axis] - other.centre[axis]) * (centre[axis] - other.centre[axis]);
        }
        const float large = std::max(radius, other.radius);
        const float small = std::min(radius, other.radius);
        if (small <= 0 || square >= (large + small) * (large + small)) {
            return 0;
        }
        // Lengths in units of the larger radius, and sizes in units of its size.
        const float apart = std::sqrt(square) / large;
        const float ratio = small / large;
        const bool isRing = ratio < 0.8F && apart < 0.2F * ratio;
        if (overlap != Overlap::OfUnion && overlap != Overlap::Any &&
            (3 * ratio < 1 || (isRing && overlap == Overlap::OfSmallerButRings))) {
            return 0;
        }
        const float size = ratio * ratio * (D == 2 ? 1 : ratio);
        float both = size;
        if (apart > 1 - ratio) {
            const float plane = (apart + (1 - ratio * ratio) / apart) / 2;
            both = std::min(size, capShare(plane) + size * capShare((apart - plane) / ratio));
        }
        return shareOf(both, 1, size, overlap);
    }
};

struct StarShape {
    static constexpr int axes = 2;
    Star star;

    HOST_DEVICE double from(int axis) const { return double{star.centre[axis]} + star.low[axis]; }
    HOST_DEVICE double to(int axis) const { return double{star.centre[axis]} + star.high[axis]; }

    HOST_DEVICE float overlapWith(const StarShape& other, Overlap overlap) const {
        const float both = star.sharedWith(other.star);
        // The rounding of its sum must not pass for an overlap.
        const bool isReal = both > 1e-4F * std::max(star.area, other.star.area);
        return isReal ? shareOf(both, star.area, other.star.area, overlap) : 0;
    }
};

/// Calls `visitor` with the values as a pointer to their type of shape.
template <class Visitor>
decltype(auto) visitShapes(const Shapes& shapes, const Visitor& visitor) {
    switch (shapes.kind) {
    case ShapeKind::Box2D:
        return visitor(reinterpret_cast<const Box<2>*>(shapes.values));
    case ShapeKind::Box3D:
        return visitor(reinterpret_cast<const Box<3>*>(shapes.values));
    case ShapeKind::Disc:
        return visitor(reinterpret_cast<const Round<2>*>(shapes.values));
    case ShapeKind::StarPolygon:
        return visitor(reinterpret_cast<const StarShape*>(shapes.values));
    case ShapeKind::Sphere:
        break;
    }
    return visitor(reinterpret_cast<const Round<3>*>(shapes.values));
}

} // namespace voxcaliper::kernels::suppression
