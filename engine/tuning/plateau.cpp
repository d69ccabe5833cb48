#include "engine/tuning/plateau.h"

#include "kernels/runtime/grid.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace voxcaliper {

namespace plateaus {
namespace {

using Place = std::array<Index, 2>;

/// Takes the cells that are joined to the seed out of `isHigh`.
std::vector<Place> takePlateau(std::vector<bool>& isHigh, const Place& size, const Place& seed) {
    std::vector<Place> plateau;
    for (std::vector<Place> waiting{seed}; !waiting.empty();) {
        const auto [x, y] = waiting.back();
        waiting.pop_back();
        if (x >= 0 && x < size[0] && y >= 0 && y < size[1] && isHigh[y * size[0] + x]) {
            isHigh[y * size[0] + x] = false;
            plateau.push_back({x, y});
            waiting.insert(waiting.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
        }
    }
    return plateau;
}

Place middleOf(const std::vector<Place>& plateau, const Place& size) {
    const std::set<Place> inside(plateau.begin(), plateau.end());
    const Index count = std::ssize(plateau);
    std::set<Place> rim;
    Place sum{};
    for (const auto& [x, y] : plateau) {
        sum = {sum[0] + x, sum[1] + y};
        for (const Place& next : {Place{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
            if (!inside.contains(next) && (size[1] > 1 || next[1] == 0)) {
                rim.insert(next);
            }
        }
    }
    const auto squareOf = [](Index dx, Index dy) { return dx * dx + dy * dy; };
    std::vector<std::tuple<Index, Index, Place>> ranked;
    for (const Place& own : inside) {
        Index depth = std::numeric_limits<Index>::max();
        for (const Place& other : rim) {
            depth = std::min(depth, squareOf(own[0] - other[0], own[1] - other[1]));
        }
        ranked.emplace_back(-depth, squareOf(own[0] * count - sum[0], own[1] * count - sum[1]),
                            own);
    }
    return std::get<Place>(std::ranges::min(ranked));
}

} // namespace
} // namespace plateaus

Plateau highestPlateau(const std::vector<double>& values, std::size_t width) {
    using namespace plateaus;
    double height = 0;
    for (const double value : values) {
        height = std::fmax(height, value);
    }
    if (height == 0) {
        return {};
    }
    std::vector<bool> isHigh(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        isHigh[i] = values[i] == height;
    }
    const Place size{static_cast<Index>(width), static_cast<Index>(values.size() / width)};
    std::vector<Place> largest;
    for (Index i = 0; i < std::ssize(values); ++i) {
        std::vector<Place> plateau = takePlateau(isHigh, size, {i % size[0], i / size[0]});
        if (plateau.size() > largest.size()) {
            largest = std::move(plateau);
        }
    }
    const auto [x, y] = middleOf(largest, size);
    return {height, largest.size(), static_cast<std::size_t>(y * size[0] + x)};
}

} // namespace voxcaliper
