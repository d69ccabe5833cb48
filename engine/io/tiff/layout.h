#pragma once

#include "engine/image.h"

namespace voxcaliper::io {

/// Which of a TIFF's pages form one image, and how large its voxels are.
struct TiffLayout {
    struct Plane {
        /// In `files`.
        int file = 0;
        int page = -1;
    };

    std::string name;
    /// The pages give its width and height.
    Geometry grid;
    /// Pages to a slice; each may hold several samples.
    int channels = 1;
    int timepoints = 1;
    std::vector<std::string> channelNames;
    /// From stored values to true ones.
    double slope = 1;
    double intercept = 0;
    /// Channels run fastest, then slices, then time points.
    std::vector<Plane> planes;
    /// The first is empty and stands for the file itself; the others lie beside it.
    std::vector<std::string> files{""};
    std::vector<std::string> notices;
};

/// What a file's first page says.
struct TiffTags {
    std::string description;
    /// Pixels to a unit along x and y; 0 where absent.
    std::array<double, 2> resolution{};
    /// Samples to a pixel.
    int samples = 1;
    int pages = 1;
    Index pagePixels = 1;
};

/// Empty where the description is not ImageJ's, OME's, or tifffile's of the whole file. Throws
/// Error where it is damaged.
std::vector<TiffLayout> parseTiffDescription(const TiffTags& tags);

} // namespace voxcaliper::io
