#include "engine/display/planes.h"

#include <cmath>
#include <numbers>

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

/// By the least turn that takes `from` to `to`, which for opposite ones goes about `otherwise`.
Vec3 turnedLike(const Vec3& vector, const Vec3& from, const Vec3& to, const Vec3& otherwise) {
    const Vec3 axis = cross(from, to);
    if (length(axis) < 1e-9) {
        return dot(from, to) > 0 ? vector : turned(vector, otherwise, std::numbers::pi);
    }
    return turned(vector, normalised(axis), std::atan2(length(axis), dot(from, to)));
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

Normals uprightNormals(const Geometry& grid) {
    Normals normals{};
    for (int plane = 0; plane < 3; ++plane) {
        const PlaneAxes axes = axesOf(grid, static_cast<Plane>(plane));
        normals.at(plane) = cross(axes.right, axes.up);
    }
    return normals;
}

PlaneAxes axesOf(const Geometry& grid, Plane plane, const Vec3& normal) {
    const PlaneAxes upright = axesOf(grid, plane);
    const Vec3 from = cross(upright.right, upright.up);
    return {turnedLike(upright.right, from, normal, upright.up),
            turnedLike(upright.up, from, normal, upright.up), upright.sliceAxis};
}

double distanceAcross(const Geometry& grid, const Vec3& normal) {
    return 1 / length(grid.indexOf(grid.origin + normal));
}

Vec3 turned(const Vec3& vector, const Vec3& axis, double radians) {
    return vector * std::cos(radians) + cross(axis, vector) * std::sin(radians) +
           axis * (dot(axis, vector) * (1 - std::cos(radians)));
}

Normals normalsAlong(const Geometry& grid, const Vec3& line) {
    Normals normals = uprightNormals(grid);
    const Vec3 from = std::ranges::max(
        normals, {}, [&](const Vec3& normal) { return std::abs(dot(normal, line)); });
    const Vec3 to = normalised(line) * (dot(from, line) < 0 ? -1 : 1);
    for (Vec3& normal : normals) {
        normal = turnedLike(normal, from, to, from);
    }
    return normals;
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

std::string sideLetters(Vec3 direction) {
    constexpr double clearly = 0.34; // 20 degrees.
    std::string letters;
    const auto size = [](double part) { return std::abs(part); };
    do {
        letters += sideLetter(direction);
        *std::ranges::max_element(direction, {}, size) = 0;
    } while (size(std::ranges::max(direction, {}, size)) > clearly);
    return letters;
}

} // namespace voxcaliper
