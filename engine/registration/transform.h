#pragma once

#include "engine/data/image.h"
#include "kernels/registration/warp.h"

namespace voxcaliper {

/// An affine map of positions.
struct Affine {
    /// What becomes of the unit vectors.
    std::array<Vec3, 3> columns{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    Vec3 offset{};

    Vec3 turned(const Vec3& vector) const {
        return columns[0] * vector[0] + columns[1] * vector[1] + columns[2] * vector[2];
    }
    Vec3 operator()(const Vec3& position) const { return turned(position) + offset; }
    double determinant() const { return dot(cross(columns[0], columns[1]), columns[2]); }
    /// Whether it only turns and shifts.
    bool isRigid() const;
    /// By how many degrees it turns.
    double angle() const;

    Affine after(const Affine& first) const;
    Affine inverse() const;

    static Affine shift(const Vec3& offset) { return {.offset = offset}; }
    /// By as many radians as the axis is long.
    static Affine turn(const Vec3& axis, const Vec3& centre);
    /// From a grid's voxels to their positions.
    static Affine placing(const Geometry& grid);
};

/// The box around a grid's corners, as a map takes them.
std::array<Vec3, 2> boundsThrough(const Geometry& grid, const Affine& affine);

/// The most by which two maps differ within a grid.
double farthestApart(const Geometry& grid, const Affine& first, const Affine& second);

/// Takes each position of a fixed image to the same place in a moving one, as ITK's transforms do.
/// Both are in the fixed image's unit.
struct Transform {
    static constexpr const char* typeName = "transform";

    /// The fixed image's.
    Geometry grid;
    Affine affine;
    /// Three channels of floats on a grid of their own, which are added before the affine map. With
    /// no channels there is none.
    Image field;

    bool isLinear() const { return field.channels.empty(); }
    Index bytes() const { return isLinear() ? 0 : 12 * voxelCount(field.geometry.size); }

    Vec3 operator()(const Vec3& position) const;
    /// The fixed position that goes to this one.
    Vec3 inverseAt(const Vec3& position) const;
    /// From the voxels of a grid in the fixed image's space, to those of one in the moving one's.
    kernels::Mapping mapping(const Device& device, const Geometry& from, const Geometry& to) const;
};

/// In the unit of `other`, where both have one.
Geometry inUnitOf(Geometry grid, const Geometry& other);

/// The moving image on the fixed grid. Labels and masks take the nearest voxel, and other values
/// are interpolated linearly. Outside the image they are 0, or for a map NaN, or for CT air.
Image resampled(const Device& device, const Image& image, const Transform& transform);

/// For a rigid transform, the image's own voxels in their new place; otherwise `resampled`.
Image moved(const Device& device, const Image& image, const Transform& transform);

/// At each voxel of the fixed grid, the offset to the same place in the moving image.
Image displacementsOf(const Device& device, const Transform& transform);

} // namespace voxcaliper
