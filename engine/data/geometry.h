#pragma once

#include "kernels/runtime/grid.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxcaliper {

constexpr Vec3 operator+(const Vec3& a, const Vec3& b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
constexpr Vec3 operator-(const Vec3& a, const Vec3& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
constexpr Vec3 operator*(const Vec3& a, double factor) {
    return {a[0] * factor, a[1] * factor, a[2] * factor};
}
constexpr double dot(const Vec3& a, const Vec3& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
constexpr Vec3 cross(const Vec3& a, const Vec3& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
double length(const Vec3& vector);
inline Vec3 normalised(const Vec3& vector) {
    return vector * (1 / length(vector));
}

constexpr Vec3 asPoint(const Voxel& voxel) {
    return {static_cast<double>(voxel[0]), static_cast<double>(voxel[1]),
            static_cast<double>(voxel[2])};
}

/// The unit of an image that has none.
constexpr std::string_view pixelUnit = "px";
/// What a length is pinned to that was typed under a spacing with no unit.
constexpr std::string_view unnamedUnit = "unit";

/// Where an image's voxels lie. Positions are LPS, and `origin` is the centre of the first voxel.
struct Geometry {
    Size3 size{1, 1, 1};
    /// 1 where it is not known.
    Vec3 spacing{1, 1, 1};
    std::array<bool, 3> spacingIsKnown{};
    std::string unit{pixelUnit};
    Vec3 origin{};
    /// The unit vector of each voxel axis. They are at right angles.
    std::array<Vec3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    /// Whether the directions are a patient's.
    bool isAnatomical = false;
    /// The scanner's frame of reference, where a DICOM file names it.
    std::string frame;
    /// Where the slices are interpolated from uneven ones: the position of each of those along the
    /// third axis, in mm and rising. A segment that was drawn on one reaches halfway to the next.
    std::vector<double> scannedHeights;

    bool operator==(const Geometry&) const = default;

    bool isVolume() const { return size[2] > 1; }
    bool isCalibrated() const { return unit != pixelUnit; }
    /// Over the axes that are longer than one voxel.
    double finestSpacing() const { return finestSpacingOf(size, spacing); }
    double coarsestSpacing() const {
        return std::max({spacing[0], spacing[1], isVolume() ? spacing[2] : 0});
    }
    /// The largest cosine between two axes.
    double skew() const;
    /// Area in 2D.
    double voxelVolume() const;
    /// Of the sphere, or in 2D the disc, that is as large as so many voxels.
    double equivalentDiameter(double voxels) const;
    std::string volumeUnit() const { return unit + (isVolume() ? "\u00b3" : "\u00b2"); }

    /// Between two places that are given in voxels.
    double distance(const Vec3& from, const Vec3& to) const;
    Vec3 positionOf(const Vec3& index) const;
    Vec3 indexOf(const Vec3& position) const;
    Vec3 centre() const;
    /// The outer corners of the outermost voxels.
    std::array<Vec3, 8> corners() const;
    std::optional<Voxel> voxelAt(const Vec3& position) const;
    /// Whether both have the same voxels, but for the rounding of their files.
    bool isPlacedLike(const Geometry& other) const;
};

/// Of an image in memory.
constexpr Index maxVoxelCount = Index{1} << 33;

/// Throws Error, naming the limit, for an empty image or one that is too large.
void checkSize(const Size3& size);

/// Throws Error unless the spacing and origin are numbers and the axes are at right angles.
void checkPlacement(const Geometry& grid);

/// One of nm, um, mm, cm, m and px for its usual spellings; nothing for another word.
std::optional<std::string> standardUnit(std::string_view spelling);

/// Nothing for px.
std::optional<double> millimetresPer(std::string_view unit);

/// Turns lengths of `from` into the unit of `to`; 1 where either is not calibrated.
double unitRatio(const Geometry& from, const Geometry& to);

} // namespace voxcaliper
