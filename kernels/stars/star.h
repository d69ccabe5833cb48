#pragma once

#include "kernels/runtime/grid.h"

#include <algorithm>
#include <cmath>

namespace voxcaliper::kernels {

/// A polygon whose corners lie on rays from its centre, at equal angles from +x towards +y.
struct Star {
    static constexpr int rays = 32;

    float centre[2];
    /// These, and the corners, count from the centre.
    float low[2];
    float high[2];
    float area;
    float x[rays];
    float y[rays];

    /// The area that both cover. A polygon is the signed sum of the strips under its edges, so this
    /// is the signed sum of what the strips of each two edges share.
    HOST_DEVICE float sharedWith(const Star& other) const {
        const float shiftX = other.centre[0] - centre[0];
        const float shiftY = other.centre[1] - centre[1];
        if (other.low[0] + shiftX >= high[0] || other.high[0] + shiftX <= low[0] ||
            other.low[1] + shiftY >= high[1] || other.high[1] + shiftY <= low[1]) {
            return 0;
        }
        float sum = 0;
        for (int j = 0; j < rays; ++j) {
            const Edge theirs = other.edge(j, shiftX, shiftY);
            for (int i = 0; i < rays && theirs.right() > low[0] && theirs.left() < high[0]; ++i) {
                sum += underBoth(edge(i, 0, 0), theirs);
            }
        }
        return std::max(sum, 0.0F);
    }

private:
    struct Edge {
        float fromX;
        float fromY;
        float toX;
        float toY;

        HOST_DEVICE float left() const { return std::min(fromX, toX); }
        HOST_DEVICE float right() const { return std::max(fromX, toX); }
        HOST_DEVICE float at(float place) const {
            return fromY + (toY - fromY) * ((place - fromX) / (toX - fromX));
        }
    };

    HOST_DEVICE Edge edge(int i, float shiftX, float shiftY) const {
        const int next = (i + 1) % rays;
        return {x[i] + shiftX, y[i] + shiftY, x[next] + shiftX, y[next] + shiftY};
    }

    static HOST_DEVICE float underBoth(const Edge& a, const Edge& b) {
        const float left = std::max(a.left(), b.left());
        const float right = std::min(a.right(), b.right());
        if (left >= right) {
            return 0;
        }
        const float first = a.at(left) - b.at(left);
        const float last = a.at(right) - b.at(right);
        // The lower of two lines is their mean, less half their distance.
        const float ends = std::abs(first) + std::abs(last);
        const float apart = first * last < 0 ? (first * first + last * last) / ends : ends;
        const float strip =
            (a.at(left) + b.at(left) + a.at(right) + b.at(right) - apart) * (right - left) / 4;
        return (a.fromX < a.toX) == (b.fromX < b.toX) ? strip : -strip;
    }
};

Star starAround(float x, float y, const std::array<float, Star::rays>& lengths);

} // namespace voxcaliper::kernels
