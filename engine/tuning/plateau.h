#pragma once

#include <vector>

namespace voxcaliper {

/// Cells of equal value that are joined by their sides.
struct Plateau {
    double height = 0;
    std::size_t cells = 0;
    /// The cell farthest from its rim and from the grid's, and of those the nearest to its
    /// centroid.
    std::size_t middle = 0;
};

/// The largest of the highest ones, in rows of `width`. It is all 0 where no value is above 0.
Plateau highestPlateau(const std::vector<double>& values, std::size_t width);

} // namespace voxcaliper
