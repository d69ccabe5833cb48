#pragma once

#include "kernels/grow/cells.h"

namespace voxcaliper::kernels {

/// What the image is like at the seeds.
struct SeedValues {
    std::array<float, 3> reference{};
    /// A standard deviation, after smoothing.
    float noise = 0;
    /// In the finest voxels; 0 for an image with no noise.
    double smoothing = 0;
};

SeedValues valuesAtSeeds(const Device& device, const GrowInput& input,
                         const std::vector<Voxel>& seeds);

/// Half the contrast to the surroundings, which shows as the tolerance at which the region around
/// the first seed suddenly spills.
double usualTolerance(const Device& device, const GrowInput& input, const std::vector<Voxel>& seeds,
                      const SeedValues& at);

/// The mask of `growWithinTolerance` among these cells, for a wand that has its tolerance.
Buffer regionIn(const Device& device, const Cells& cells, const std::array<float, 3>& reference,
                std::vector<Index> seeds, Wand& wand);

VoxelBox boxAround(const GrowInput& input, const std::vector<Voxel>& seeds, double finestVoxels);

} // namespace voxcaliper::kernels
