#pragma once

#include "kernels/runtime/grid.h"

#include <algorithm>

namespace voxcaliper::kernels {

/// A polygon's edge as pycocotools sees it: between points of a grid five times finer than the
/// pixels. Every rounding here is part of the format.
class PolygonEdge {
public:
    PolygonEdge(double fromX, double fromY, double toX, double toY, Index width)
        : x_(rounded(fineness * fromX)), y_(rounded(fineness * fromY)) {
        int endX = rounded(fineness * toX);
        int endY = rounded(fineness * toY);
        const auto columnFrom = [&](int fine) {
            return static_cast<int>(std::clamp<Index>((fine + 2) / fineness, 0, width));
        };
        firstColumn = columnFrom(std::min(x_, endX));
        endColumn = columnFrom(std::max(x_, endX));
        isSteep_ = std::abs(endX - x_) < std::abs(endY - y_);
        if (isSteep_ ? endY < y_ : endX < x_) {
            std::swap(x_, endX);
            std::swap(y_, endY);
        }
        steps_ = isSteep_ ? endY - y_ : endX - x_;
        slope_ = 1.0 * (isSteep_ ? endX - x_ : endY - y_) / std::max(steps_, 1);
    }

    /// The first row below the edge in a column that it crosses, from 0 to `height`.
    HOST_DEVICE int rowAt(int column, int height) const {
        const int middle = fineness * column + 2;
        int fineY = 0;
        if (isSteep_) {
            const auto hasCrossed = [&](int step) {
                return (rounded(x_ + slope_ * step) > middle) == (slope_ > 0);
            };
            auto step = static_cast<int>(
                std::clamp((middle + 0.5 - x_) / slope_, 0.0, static_cast<double>(steps_ - 1)));
            while (step > 0 && hasCrossed(step)) {
                --step;
            }
            while (step + 1 < steps_ && !hasCrossed(step + 1)) {
                ++step;
            }
            fineY = y_ + step;
        } else {
            const int step = middle - x_;
            fineY = std::min(rounded(y_ + slope_ * step), rounded(y_ + slope_ * (step + 1)));
        }
        return std::clamp((fineY + 2) / fineness, 0, height);
    }

    /// The columns of the image whose middles it crosses.
    int firstColumn;
    int endColumn;

private:
    static constexpr int fineness = 5;

    /// Towards zero, so that it is no rounding below -0.5.
    static HOST_DEVICE int rounded(double value) {
        const double raised = value + 0.5;
        return static_cast<int>(raised);
    }

    int x_;
    int y_;
    int steps_;
    bool isSteep_;
    double slope_;
};

} // namespace voxcaliper::kernels
