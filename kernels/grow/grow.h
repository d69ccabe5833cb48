#pragma once

#include "kernels/labels/labels.h"
#include "kernels/runtime/value_range.h"
#include "kernels/runtime/voxel_box.h"

#include <optional>

/// Regions from a few voxels that the user points at. Work and memory follow the region's
/// surroundings, not the image. Both back ends give the same voxels.
namespace voxcaliper::kernels {

struct GrowInput {
    /// One to three.
    std::vector<Pixels> channels;
    /// What each one's values are multiplied by, to make them comparable.
    std::array<float, 3> gains{1, 1, 1};
    Size3 size{};
    Vec3 spacing{};
};

struct Grown {
    VoxelBox box;
    /// A byte for each of its voxels, on the device.
    Buffer labels;
};

/// Lengths are in the spacing's unit.
struct Wand {
    /// How far a value may lie from that at the seeds.
    std::optional<double> tolerance;
    /// The width up to which a passage is closed.
    std::optional<double> bridge;
};

/// The piece around the seeds whose values are like theirs. What `wand` leaves open is chosen, and
/// written into it.
Grown growWithinTolerance(const Device& device, const GrowInput& input,
                          const std::vector<Voxel>& seeds, Wand& wand);

constexpr std::size_t mostGrownSegments = 255;

/// Each segment's seeds compete with all others and with those outside. Labels count from 1.
Grown growFromSeeds(const Device& device, const GrowInput& input,
                    const std::vector<std::vector<Voxel>>& segments,
                    const std::vector<Voxel>& outside);

/// Writes the face-connected pieces of the mask that hold any of these voxels. It may work in
/// place.
void piecesHolding(const Device& device, const std::uint8_t* mask, const Size3& size,
                   const std::vector<Index>& voxels, std::uint8_t* output);

} // namespace voxcaliper::kernels
