#pragma once

#include "kernels/runtime/value_range.h"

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

    Index barOf(double value) const;
};

/// Empty bars of a round width, at least `fewest` of them, with one to spare at each end. The range
/// must be finite.
Chart barsOver(const ValueRange& range, double fewest);

} // namespace voxcaliper
