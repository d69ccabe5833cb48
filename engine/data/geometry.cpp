#include "engine/data/geometry.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace voxcaliper {

double length(const Vec3& vector) {
    return std::sqrt(dot(vector, vector));
}

double Geometry::skew() const {
    return std::max({std::abs(dot(axes[0], axes[1])), std::abs(dot(axes[1], axes[2])),
                     std::abs(dot(axes[2], axes[0]))});
}

double Geometry::equivalentDiameter(double voxels) const {
    const double share = voxels * voxelVolume() / std::numbers::pi;
    return isVolume() ? std::cbrt(6 * share) : std::sqrt(4 * share);
}

double Geometry::voxelVolume() const {
    return spacing[0] * spacing[1] * (isVolume() ? spacing[2] : 1);
}

double Geometry::distance(const Vec3& from, const Vec3& to) const {
    const Vec3 steps = to - from;
    const Vec3 apart{steps[0] * spacing[0], steps[1] * spacing[1], steps[2] * spacing[2]};
    return std::sqrt(dot(apart, apart));
}

Vec3 Geometry::positionOf(const Vec3& index) const {
    Vec3 position = origin;
    for (int axis = 0; axis < 3; ++axis) {
        position = position + axes[axis] * (index[axis] * spacing[axis]);
    }
    return position;
}

Vec3 Geometry::indexOf(const Vec3& position) const {
    Vec3 index{};
    for (int axis = 0; axis < 3; ++axis) {
        index[axis] = dot(position - origin, axes[axis]) / spacing[axis];
    }
    return index;
}

Vec3 Geometry::centre() const {
    const std::array<Vec3, 8> box = corners();
    return (box.front() + box.back()) * 0.5;
}

std::array<Vec3, 8> Geometry::corners() const {
    std::array<Vec3, 8> box{};
    for (int corner = 0; corner < 8; ++corner) {
        Vec3 index{};
        for (int axis = 0; axis < 3; ++axis) {
            index[axis] = static_cast<double>((corner >> axis & 1) * size[axis]) - 0.5;
        }
        box[corner] = positionOf(index);
    }
    return box;
}

std::optional<Voxel> Geometry::voxelAt(const Vec3& position) const {
    const Vec3 index = indexOf(position);
    Voxel voxel{};
    for (int axis = 0; axis < 3; ++axis) {
        const double nearest = std::floor(index[axis] + 0.5);
        if (std::isnan(nearest) || nearest < 0 || nearest >= static_cast<double>(size[axis])) {
            return std::nullopt;
        }
        voxel[axis] = static_cast<Index>(nearest);
    }
    return voxel;
}

bool Geometry::isPlacedLike(const Geometry& other) const {
    return size == other.size && unit == other.unit &&
           std::ranges::equal(corners(), other.corners(), [&](const Vec3& a, const Vec3& b) {
               return length(indexOf(a) - indexOf(b)) < 0.02;
           });
}

void checkSize(const Size3& size) {

    const std::string shape = fmt::format("{} x {} x {}", size[0], size[1], size[2]);
    if (std::ranges::min(size) < 1) {
        throw Error(fmt::format("Its size, {}, leaves no voxels.", shape));
    }
    if (std::ranges::max(size) > maxAxisLength) {
        throw Error(
            fmt::format("Its size, {}, is past the limit of 65,536 voxels an axis.", shape));
    }
    if (voxelCount(size) > maxVoxelCount) {
        throw Error(fmt::format("Its size, {}, is past the limit of 2^33 voxels an image.", shape));
    }
}

void checkPlacement(const Geometry& grid) {
    for (int axis = 0; axis < 3; ++axis) {
        if (!std::isnormal(grid.spacing[axis]) || grid.spacing[axis] < 0) {
            throw Error(
                fmt::format("Its spacing along {} is {}.", "xyz"[axis], grid.spacing[axis]));
        }
    }
    if (!std::isfinite(length(grid.origin))) {
        throw Error("Its origin is not a finite position.");
    }
    constexpr double largestCosine = 1e-3;
    if (!std::isnormal(dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2])) ||
        grid.skew() > largestCosine) {
        throw Error("Its voxel axes are not at right angles.");
    }
}

std::optional<std::string> standardUnit(std::string_view spelling) {
    static const std::multimap<std::string, std::string_view> spellings{
        {"nm", "nanometer"},  {"nm", "nanometre"},  {"um", "\u00b5m"},    {"um", "\u03bcm"},
        {"um", "\xb5m"},      {"um", "micron"},     {"um", "micrometer"}, {"um", "micrometre"},
        {"mm", "millimeter"}, {"mm", "millimetre"}, {"cm", "centimeter"}, {"cm", "centimetre"},
        {"m", "meter"},       {"m", "metre"},       {"px", "pixel"}};
    for (const auto& [unit, word] : spellings) {
        if (spelling == unit || spelling == word || spelling == std::string(word) + 's') {
            return unit;
        }
    }
    return std::nullopt;
}

std::optional<double> millimetresPer(std::string_view unit) {
    static const std::map<std::string_view, double> lengths{
        {"nm", 1e-6}, {"um", 1e-3}, {"mm", 1}, {"cm", 10}, {"m", 1e3}};
    const auto found = lengths.find(unit);
    return found == lengths.end() ? std::nullopt : std::optional(found->second);
}

double unitRatio(const Geometry& from, const Geometry& to) {
    const std::optional<double> ours = millimetresPer(from.unit);
    const std::optional<double> theirs = millimetresPer(to.unit);
    return ours && theirs ? *ours / *theirs : 1;
}

} // namespace voxcaliper
