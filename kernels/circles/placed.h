#pragma once

#include "kernels/circles/circles.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace voxcaliper::kernels::hough {

/// What the default sensitivity asks for.
constexpr float usualCircleScore = 0.5625F;
/// Blur closes a narrower gap between two rims.
constexpr float closedGap = 2;

/// A circle in voxels of the finest spacing.
struct Placed {
    std::array<float, 3> centre{};
    float radius = 0;
    std::int32_t sign = 0;
    float contrast = 0;

    static Placed of(const Circle& circle, const CircleImage& image) {
        const double finest = image.finestSpacing();
        Placed placed{{}, static_cast<float>(circle.radius / finest), circle.sign, circle.contrast};
        for (int axis = 0; axis < 3; ++axis) {
            placed.centre[axis] =
                static_cast<float>(circle.centre[axis] * image.spacing[axis] / finest);
        }
        return placed;
    }

    /// With no score and no rim.
    Circle in(const CircleImage& image) const {
        const double finest = image.finestSpacing();
        Circle circle{{}, static_cast<float>(radius * finest), 0, sign, {}, {}, contrast};
        for (int axis = 0; axis < 3; ++axis) {
            circle.centre[axis] = static_cast<float>(centre[axis] * finest / image.spacing[axis]);
        }
        return circle;
    }

    float x() const { return centre[0]; }

    /// From the point that lies `length` along `direction` from the centre.
    float squareTo(const Placed& other, const std::array<float, 3>& direction = {},
                   float length = 0) const {
        float square = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const float apart = centre[axis] + length * direction[axis] - other.centre[axis];
            square += apart * apart;
        }
        return square;
    }

    float distanceTo(const Placed& other) const { return std::sqrt(squareTo(other)); }
};

inline void setBit(RimBits& bits, int sector, bool isSet) {
    bits[sector / 32] |= (isSet ? 1U : 0U) << sector % 32;
}

/// A list of circles, filed by x and y so that each meets only those near it.
class Nearby {
public:
    /// The work of one call of `around`, in voxels.
    static constexpr Index searchVoxels = 256;

    explicit Nearby(const CircleImage& image) {
        for (int axis = 0; axis < 2; ++axis) {
            const double length =
                static_cast<double>(image.size[axis]) * image.spacing[axis] / image.finestSpacing();
            cells_[axis] = static_cast<int>(std::min(length / 32, 1023.0)) + 1;
            side_[axis] = static_cast<float>(length / cells_[axis]);
        }
        lasts_.resize(Index{cells_[0]} * cells_[1], -1);
    }

    Nearby(const CircleImage& image, const std::vector<Circle>& circles) : Nearby(image) {
        all_.reserve(circles.size());
        earlier_.reserve(circles.size());
        for (const Circle& circle : circles) {
            add(Placed::of(circle, image));
        }
    }

    Index size() const { return std::ssize(all_); }
    const Placed& operator[](Index i) const { return all_[i]; }

    void add(const Placed& circle) {
        earlier_.push_back(std::exchange(lastAt(circle), size()));
        all_.push_back(circle);
    }

    void keepFirst(Index count) {
        for (; size() > count; all_.pop_back(), earlier_.pop_back()) {
            lastAt(all_.back()) = earlier_.back();
        }
    }

    /// Calls `visit` with the place of each circle whose centre is within `reach` of this one's.
    void around(const Placed& own, float reach, const auto& visit) const {
        const float y = own.centre[1];
        for (Index row = cellOf(y - reach, 1); row <= cellOf(y + reach, 1); ++row) {
            for (Index cell = cellOf(own.x() - reach, 0); cell <= cellOf(own.x() + reach, 0);
                 ++cell) {
                for (Index i = lasts_[row * cells_[0] + cell]; i >= 0; i = earlier_[i]) {
                    if (own.squareTo(all_[i]) < reach * reach) {
                        visit(i);
                    }
                }
            }
        }
    }

private:
    Index& lastAt(const Placed& circle) {
        return lasts_[cellOf(circle.centre[1], 1) * cells_[0] + cellOf(circle.x(), 0)];
    }

    Index cellOf(float place, int axis) const {
        return static_cast<Index>(
            std::clamp(place / side_[axis], 0.0F, static_cast<float>(cells_[axis] - 1)));
    }

    std::array<int, 2> cells_{};
    std::array<float, 2> side_{};
    std::vector<Placed> all_;
    /// The last circle of each cell, and for each circle the one before it there; -1 for none.
    std::vector<Index> lasts_;
    std::vector<Index> earlier_;
};

} // namespace voxcaliper::kernels::hough
