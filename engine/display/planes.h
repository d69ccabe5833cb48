#pragma once

#include "engine/data/geometry.h"

namespace voxcaliper {

/// A plane by the patient axis that it cuts across.
enum class Plane { Sagittal, Coronal, Axial };

/// How a plane lies on screen. Planes follow the voxel axes nearest to the patient's, so that an
/// oblique scan shows the slices that were taken.
struct PlaneAxes {
    Vec3 right;
    Vec3 up;
    /// The voxel axis that it cuts across.
    int sliceAxis;
};

PlaneAxes axesOf(const Geometry& grid, Plane plane);
/// The plane that a 2D image lies in.
Plane planeOf(const Geometry& grid);
std::string nameOf(const Geometry& grid, Plane plane);
/// The letter of the patient's side that `direction` points to most.
char sideLetter(const Vec3& direction);

} // namespace voxcaliper
