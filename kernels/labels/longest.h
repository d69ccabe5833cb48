#pragma once

#include "kernels/labels/measure.h"

namespace voxcaliper::kernels {

/// The greatest distance between two of the points; 0 for fewer than two.
double farthestApart(std::vector<Vec3> points);

/// Two points that are so far apart; the same one twice for a single point. There must be one.
std::array<Vec3, 2> farthestPair(std::vector<Vec3> points);

/// A line between two voxel centres.
struct Chord {
    double length = 0;
    std::array<Vec3, 2> ends{};
};

/// Of at least one voxel.
Chord longestAmong(const std::vector<Voxel>& voxels, const Vec3& spacing);

/// The longest of each label, with an entry for each of their extents.
std::vector<Chord> longestDiametersOf(const Device& device, const Label* labels, const Size3& size,
                                      const Vec3& spacing, const std::vector<Extent>& extents);

struct Convexity {
    /// As `voxelsInHull` counts them.
    Index hullVoxels = 0;
    /// The longest that lies in one slice.
    Chord inSlice;
};

/// From voxels of an object that include the corners of its hull in each slice across the axis.
Convexity convexityOf(std::vector<Voxel> corners, const Vec3& spacing, int across, bool isVolume);

/// For each label from 0 to `count`. The slices lie across the axis.
std::vector<Convexity> convexitiesOf(const Device& device, const Label* labels, const Size3& size,
                                     const Vec3& spacing, Label count, int across);

} // namespace voxcaliper::kernels
