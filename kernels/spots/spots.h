#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

/// The negative Laplacian, with a weight for each axis. The border voxels repeat outwards.
void blobResponse(const Device& device, const float* smoothed, const Size3& size,
                  const std::array<float, 3>& weights, float* response);

/// A peak or a pit of the response.
struct Extremum {
    Index voxel;
    /// From there to the top of the parabola along each axis.
    std::array<float, 3> offset;
    float response;
};

/// Those beyond `floor` either side of 0, in raster order. Ridges, such as those along an edge, are
/// left out, and so is what lies on the border. So are the pits in the ring around a strong peak,
/// which lies about `ringVoxels` away.
std::vector<Extremum> extremaOf(const Device& device, const float* response, const Size3& size,
                                float floor, const std::array<int, 3>& ringVoxels);

/// The response at a few voxels.
std::vector<float> blobResponseAt(const Device& device, const float* smoothed, const Size3& size,
                                  const std::array<float, 3>& weights,
                                  const std::vector<Index>& voxels);

} // namespace voxcaliper::kernels
