#pragma once

#include "engine/data/image.h"

/// Seeded inputs, and ways in and out of images, for tests and benchmarks.
namespace voxcaliper::testing {

using Mask = std::vector<std::uint8_t>;

/// In millimetres.
Geometry gridOf(const Size3& size, const Vec3& spacing = {1, 1, 1});

template <class T>
Image imageOf(const Geometry& grid, const std::vector<T>& values,
              Content content = Content::Intensity) {
    return {grid, {std::make_shared<Channel>(Device().upload(values), pixelTypeOf<T>())}, content};
}

template <class T>
std::vector<T> valuesOf(const Image& image, int channel = 0) {
    const Pixels pixels = image.channels.at(channel)->pixels(Device());
    return visitPixels(
        pixels, [&](const auto* values) { return std::vector<T>(values, values + pixels.count); });
}

/// Uniform from 0 to 1.
std::vector<float> noise(Index count, unsigned seed);

/// Each voxel is background with the given chance.
Mask randomMask(const Size3& size, double backgroundShare, unsigned seed);

/// Uniform noise under a Gaussian of six voxels. Half of it lies above 0.5.
std::vector<float> blurredNoise(const Size3& size, unsigned seed, const Device& device = {});

/// `blurredNoise` above 0.5.
Mask blobs(const Size3& size, unsigned seed, const Device& device = {});

struct Disc {
    /// In voxels.
    Vec3 centre;
    double radius;
    float value = 180;
};

struct Finish {
    float background = 60;
    /// A standard deviation, before the blur.
    float noise = 8;
    /// In the grid's unit.
    double blur = 1.5;
    unsigned seed = 1;
};

/// Discs, or spheres in a volume, each over the ones before. A voxel takes the share that is
/// covered.
std::vector<float> paintDiscs(const Geometry& grid, const std::vector<Disc>& discs,
                              const Finish& finish = {});

/// One in each cell of side `pitch`, off its middle by up to a fourteenth of that.
std::vector<Disc> jitteredDiscs(const Geometry& grid, double pitch, const ValueRange& radii,
                                unsigned seed);

/// A hundred lumpy organs in 512 x 512 x 300 voxels of 0.8 x 0.8 x 1.5 mm. Values fall from 255 in
/// the middle of each, and from a level of 60 up they lie apart. With `asLabels`, those above 60 by
/// number.
Image hundredOrgans(bool asLabels);

/// Rounded, and clamped to 8 bits.
std::vector<std::uint8_t> asBytes(const std::vector<float>& values);

} // namespace voxcaliper::testing
