#include "engine/io/slicer_grid.h"

#include "engine/io/placement.h"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

// The parameter is a matrix from voxels to RAS, row by row, and then each axis' first and last
// voxel, all followed by semicolons.
namespace voxcaliper::io {

namespace {

constexpr std::string_view gridParameter = "Reference image geometry|";
constexpr Vec3 slicerSigns{-1, -1, 1};

/// Unlike `Geometry::indexOf`, for sheared axes too.
Vec3 shearedIndexOf(const Geometry& grid, const Vec3& position) {
    Vec3 index{};
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 normal = cross(grid.axes[(axis + 1) % 3], grid.axes[(axis + 2) % 3]);
        index[axis] =
            dot(position - grid.origin, normal) / dot(grid.axes[axis], normal) / grid.spacing[axis];
    }
    return index;
}

} // namespace

std::optional<Geometry> gridNamedIn(const std::string& parameters, const std::string& unit) {
    const std::size_t start = parameters.find(gridParameter);
    std::string text =
        start == std::string::npos ? "" : parameters.substr(start + gridParameter.size());
    std::ranges::replace(text, ';', ' ');
    std::istringstream words(text);
    std::array<double, 16> matrix{};
    std::array<int, 6> extent{};
    std::ranges::for_each(matrix, [&](double& number) { words >> number; });
    std::ranges::for_each(extent, [&](int& number) { words >> number; });
    const auto column = [&](int i) {
        return Vec3{slicerSigns[0] * matrix[i], slicerSigns[1] * matrix[4 + i], matrix[8 + i]};
    };
    Geometry grid{.unit = unit, .origin = column(3)};
    for (std::size_t i = 0; i < 3; ++i) {
        const auto axis = static_cast<int>(i);
        setStep(grid, axis, column(axis), length(column(axis)));
        grid.origin = grid.origin + column(axis) * extent[2 * i];
        grid.size[i] = Index{extent[2 * i + 1]} - extent[2 * i] + 1;
    }
    if (!words || std::ranges::min(grid.size) < 1 || !std::ranges::min(grid.spacingIsKnown)) {
        return std::nullopt;
    }
    grid.isAnatomical = unit == "mm";
    return grid;
}

std::string namingGrid(std::string parameters, const Geometry& grid) {
    const std::size_t found = parameters.find(gridParameter);
    if (found == std::string::npos) {
        return parameters;
    }
    std::string text;
    for (int row = 0; row < 3; ++row) {
        for (int i = 0; i < 4; ++i) {
            const Vec3 column = i < 3 ? grid.axes[i] * grid.spacing[i] : grid.origin;
            text += fmt::format("{};", slicerSigns[row] * column[row]);
        }
    }
    text += fmt::format("0;0;0;1;0;{};0;{};0;{};", grid.size[0] - 1, grid.size[1] - 1,
                        grid.size[2] - 1);
    const std::size_t start = found + gridParameter.size();
    return parameters.replace(start, parameters.find_first_of("|&", start) - start, text);
}

bool padToCover(Image& labels, const Geometry& grid) {
    constexpr double farthest = 1e9;
    const Geometry& own = labels.geometry;
    std::array<Vec3, 8> corners = grid.corners();
    for (Vec3& corner : corners) {
        corner = shearedIndexOf(own, corner);
    }
    Voxel before{};
    Voxel after{};
    for (int axis = 0; axis < 3; ++axis) {
        const auto [low, high] =
            std::ranges::minmax(corners, {}, [&](const Vec3& corner) { return corner[axis]; });
        const double end = static_cast<double>(own.size[axis]) - 0.5;
        if (!std::isfinite(high[axis] - low[axis]) || low[axis] >= end || high[axis] <= -0.5) {
            return false;
        }
        before[axis] = std::llround(std::clamp(-0.5 - low[axis], 0.0, farthest));
        after[axis] = std::llround(std::clamp(high[axis] - end, 0.0, farthest));
    }
    pad(labels, before, after);
    return true;
}

} // namespace voxcaliper::io
