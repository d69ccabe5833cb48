#pragma once

#include "engine/graph/document.h"

namespace voxcaliper {

/// Rulers are hand work that belongs to no one step, under this name.
constexpr const char* rulerWork = "rulers";

/// A line drawn by hand. Its ends are voxel coordinates of the main image, so it stays in place
/// when that is calibrated.
struct Ruler {
    Vec3 from{};
    Vec3 to{};

    bool operator==(const Ruler&) const = default;

    double lengthIn(const Geometry& grid) const {
        return length(grid.positionOf(to) - grid.positionOf(from));
    }
};

std::vector<Ruler> rulersOf(const Item& item);
void setRulers(Item& item, const std::vector<Ruler>& rulers);

/// Each ruler's ends, in voxels of `grid`, and its length.
Table rulerTable(const Item& item, const Geometry& grid);

} // namespace voxcaliper
