#pragma once

#include "engine/ops/finding/nuclei_stretch.h"
#include "engine/ops/finding/sections.h"

/// The network's work on an image that may be in chunks. Places always count in the whole image, so
/// that a tile gives the same bits.
namespace voxcaliper {

/// An image, and how the network is to see it.
struct StarSource {
    Image image;
    Stretch stretch;

    /// As `kernels::findStars`.
    kernels::StarCandidates findStars(const Device& device, const kernels::StarModel& model,
                                      const std::vector<kernels::StarView>& views) const;
    /// As `kernels::brightestBlock`.
    Voxel brightestBlock(const Device& device, int side) const;
};

/// The drawn stars of the sections, as `paintStars` gives them, on the grid of a chunked image.
Image paintedInTiles(const Device& device, const Sections& sections, const Image& image);

} // namespace voxcaliper
