#pragma once

#include "tests/support/scenes.h"

#include <random>

namespace voxcaliper::testing {

/// A seeded texture that is known at every position. Each voxel shows it where `place` says.
inline Image wavesOn(const Geometry& grid, unsigned seed,
                     const std::function<Vec3(const Vec3&)>& place = std::identity()) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    std::vector<std::pair<Vec3, double>> waves(40);
    for (double pace = 0.06; auto& [way, phase] : waves) {
        way = Vec3{normal(random), normal(random), normal(random)} * (pace += 0.005);
        phase = 9 * normal(random);
    }
    std::vector<float> values(voxelCount(grid.size));
    for (Index i = 0; float& value : values) {
        const Vec3 at = place(grid.positionOf(asPoint(voxelAt(grid.size, i++))));
        for (const auto& [way, phase] : waves) {
            value += static_cast<float>(5 * std::sin(dot(way, at) + phase));
        }
    }
    return imageOf(grid, values);
}

} // namespace voxcaliper::testing
