#pragma once

#include "kernels/runtime/value_range.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace voxcaliper {

/// A histogram, or values along a line.
struct Chart {
    /// Of the horizontal axis.
    std::string label;
    std::string unit;
    /// Where the first bar begins, or the first value lies.
    double start = 0;
    double step = 1;
    std::vector<double> heights;
    bool isLine = false;
    /// Of a line's values.
    std::string heightUnit;
    /// What lies below this is drawn as wanting.
    std::optional<double> limit;
    /// Of the vertical axis; empty for counts, or for the image's values.
    std::string heightLabel;

    /// Of a line in a file: the keys of its two columns, and the unit beside them, or else `unit`.
    std::array<std::string, 3> columns{"distance", "value"};

    /// One of several faint lines behind the chart's own.
    struct Curve {
        /// What the objects that it stands for have in the column `curveColumn`.
        double name = 0;
        /// How many steps from `start` it begins.
        Index first = 0;
        std::vector<double> heights;
    };
    std::vector<Curve> curves;
    std::string curveColumn;

    Index barOf(double value) const;
};

/// Empty bars of a round width, at least `fewest` of them, with one to spare at each end. The range
/// must be finite, and not just 0. It counts as at least `narrowest` of its largest value wide.
Chart barsOver(const ValueRange& range, double fewest, double narrowest = 1.0 / 20);

/// Of the finite ones; `low` is above `high` where there are none.
ValueRange rangeOf(const std::vector<double>& values);

/// Likewise; NaN where there are none.
double meanOf(const std::vector<double>& values);

} // namespace voxcaliper
