#pragma once

#include "kernels/resample/resample.h"

#include <optional>

namespace voxcaliper::kernels {

/// Where each voxel of an output lies in an input: an affine map, and perhaps a shift on top.
struct Mapping {
    VoxelMap affine;
    /// The shift's three parts, on a grid of their own, or none. It is linear between that grid's
    /// voxels, and constant beyond them.
    std::array<const float*, 3> field{};
    Size3 fieldSize{};
    VoxelMap toField{};
    /// What one unit of each part adds.
    std::array<Vec3, 3> perShift{};
};

struct Sampling {
    bool isLinear = true;
    /// What lies over half a voxel outside the input. Without it the border is repeated.
    std::optional<double> outside;
    /// Optional: gets 1 for each voxel that lies inside.
    std::uint8_t* isInside = nullptr;
    /// How far inside, in the input's voxels.
    Vec3 inset{};
};

/// The output has the input's type. Integers are rounded to the nearest.
void warp(const Device& device, const Pixels& input, const Size3& size, const Mapping& mapping,
          const Size3& outputSize, const Sampling& sampling, void* output);

/// The three parts of each voxel's place.
void mappedPlaces(const Device& device, const Mapping& mapping, const Size3& size,
                  const std::array<float*, 3>& output);

/// The same for one point, with the field on the host.
Vec3 mappedPlace(const Mapping& mapping, const Vec3& point);

} // namespace voxcaliper::kernels
