#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// The middle of a tube from one place to another, at even steps.
struct Tube {
    /// In voxels.
    std::vector<Vec3> centres;
    /// Of the circle that is as large as the section at right angles there; NaN where the image's
    /// border cuts that section.
    std::vector<double> diameters;
    double step = 0;
};

/// Through the non-zero voxels of a mask in the host's memory, between two of them. Nothing where
/// they are not joined by faces, edges or corners, or lie in one section.
std::optional<Tube> tubeBetween(const std::vector<std::uint8_t>& mask, const Geometry& grid,
                                const Voxel& from, const Voxel& to, const Device& cpu);

} // namespace voxcaliper
