#include "engine/display/planes.h"

#include <cmath>

namespace voxcaliper {

namespace {

/// For each patient axis, the voxel axis nearest to it.
std::array<int, 3> nearestVoxelAxes(const Geometry& grid) {
    std::array order{0, 1, 2};
    std::array best = order;
    double bestFit = 0;
    do {
        double fit = 0;
        for (int axis = 0; axis < 3; ++axis) {
            fit += std::abs(grid.axes.at(order.at(axis)).at(axis));
        }
        if (fit > bestFit) {
            bestFit = fit;
            best = order;
        }
    } while (grid.isAnatomical && std::ranges::next_permutation(order).found);
    return best;
}

} // namespace

PlaneAxes axesOf(const Geometry& grid, Plane plane) {
    const std::array<int, 3> voxelAxes = nearestVoxelAxes(grid);
    const auto towards = [&](int patientAxis) {
        const Vec3& axis = grid.axes.at(voxelAxes.at(patientAxis));
        return grid.isAnatomical && axis.at(patientAxis) < 0 ? axis * -1 : axis;
    };
    // Heads are up; a stack of micrographs starts at the top.
    const Vec3 up =
        plane == Plane::Axial ? towards(1) * -1 : towards(2) * (grid.isAnatomical ? 1 : -1);
    return {towards(plane == Plane::Sagittal ? 1 : 0), up, voxelAxes.at(static_cast<int>(plane))};
}

Plane planeOf(const Geometry& grid) {
    const std::array<int, 3> voxelAxes = nearestVoxelAxes(grid);
    return static_cast<Plane>(std::ranges::find(voxelAxes, 2) - voxelAxes.begin());
}

std::string nameOf(const Geometry& grid, Plane plane) {
    constexpr std::array anatomical{"Sagittal", "Coronal", "Axial"};
    constexpr std::array plain{"YZ", "XZ", "XY"};
    return (grid.isAnatomical ? anatomical : plain).at(static_cast<int>(plane));
}

char sideLetter(const Vec3& direction) {
    const auto* largest =
        std::ranges::max_element(direction, {}, [](double part) { return std::abs(part); });
    return (*largest > 0 ? "LPS" : "RAI")[largest - direction.begin()];
}

} // namespace voxcaliper
