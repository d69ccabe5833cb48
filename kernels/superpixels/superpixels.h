#pragma once

#include "kernels/labels/labels.h"
#include "kernels/runtime/value_range.h"

namespace voxcaliper::kernels {

enum class SuperpixelMethod { Bass, Slic, Grid };

struct SuperpixelInput {
    /// Grey, or red, green and blue, taken as sRGB.
    std::vector<Pixels> channels;
    /// The values of black and white. NaN is black.
    ValueRange window;
    Size3 size;
    Vec3 spacing{1, 1, 1};
};

struct SuperpixelOptions {
    /// Of a square or cube as large as one cell, in units of the spacing's geometric mean.
    double side = 15;
    double compactness = 20;
    SuperpixelMethod method = SuperpixelMethod::Bass;
    /// Hexagons, or a body-centred cubic lattice; otherwise squares or cubes.
    bool isStaggered = true;
};

/// Numbers the regions from 1 and returns their count. Each is one face-connected piece. Both back
/// ends and every run give the same labels.
Label superpixels(const Device& device, const SuperpixelInput& input,
                  const SuperpixelOptions& options, Label* labels);

} // namespace voxcaliper::kernels
