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

/// The three planes' normals, by Plane. They stay at right angles however they are turned.
using Normals = std::array<Vec3, 3>;

Normals uprightNormals(const Geometry& grid);
/// Of a plane that has been turned to this normal, by the shortest way.
PlaneAxes axesOf(const Geometry& grid, Plane plane, const Vec3& normal);
/// From one slice with this normal to the next.
double distanceAcross(const Geometry& grid, const Vec3& normal);
/// Anticlockwise about a unit vector that points at the viewer.
Vec3 turned(const Vec3& vector, const Vec3& axis, double radians);
/// The least turn of the upright planes after which two hold the line, and the third looks along
/// it.
Normals normalsAlong(const Geometry& grid, const Vec3& line);

/// The plane that a 2D image lies in.
Plane planeOf(const Geometry& grid);
std::string nameOf(const Geometry& grid, Plane plane);
/// The letter of the patient's side that `direction` points to most.
char sideLetter(const Vec3& direction);
/// Likewise, followed by those of the other sides that it clearly points to.
std::string sideLetters(Vec3 direction);

} // namespace voxcaliper
