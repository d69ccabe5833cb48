#pragma once

#include <vector>

namespace voxcaliper {

struct Candidate {
    int column;
    double cost;
};

/// Gives each row one of its candidates' columns, or -1 at the cost of `miss`. No column goes to
/// two rows, and the total cost is the least.
std::vector<int> cheapestMatching(const std::vector<std::vector<Candidate>>& rows, int columns,
                                  double miss);

} // namespace voxcaliper
