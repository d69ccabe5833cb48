#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/voxel_box.h"

namespace voxcaliper::kernels {

/// A bit for each of the `rimDirections`.
using RimBits = std::array<std::uint32_t, 4>;

constexpr bool hasBit(const RimBits& bits, int sector) {
    return (bits[sector / 32] >> sector % 32 & 1U) != 0;
}

/// Along the voxel axes: 64 around a circle from +x towards +y, or 128 spread evenly over a sphere.
const std::vector<std::array<float, 3>>& rimDirections(bool isVolume);

/// A circle, or a sphere in a volume.
struct Circle {
    /// In voxels.
    std::array<float, 3> centre;
    /// In the spacing's unit.
    float radius;
    /// From 0 to 1: how much of the rim that can be seen runs along an edge, and how closely.
    float score;
    /// 1 for brighter than its surroundings, -1 for darker, and 0 where that is not known.
    std::int32_t sign;
    RimBits supported;
    RimBits visible;
    /// The step in value across the supported rim, up to a constant factor.
    float contrast = 0;
    /// The lowest radius of the octave in which it was found.
    float octave = 0;

    bool operator==(const Circle&) const = default;
};

/// Pictures of the work, on the image's grid and in the device's memory. Either may be null.
struct CircleMaps {
    std::uint8_t* edges = nullptr;
    float* votes = nullptr;
};

struct CircleSearch;

/// The way to an image that memory cannot hold.
struct CircleParts {
    /// A box of each channel, in the host's memory. Any thread may call it.
    std::function<std::vector<Buffer>(const VoxelBox&)> read;
    /// Every fit, in no set order. See `in_parts.h`.
    std::function<std::vector<Circle>(const Device&, const CircleSearch&, float noiseShare)> fit;
};

/// One channel, or red, green and blue.
struct CircleImage {
    std::vector<Pixels> channels;
    Size3 size;
    Vec3 spacing;
    /// As in a mask: a step of one is an edge, and not rounding.
    bool isExact = false;
    /// With it the channels have no data, and there can be no maps.
    std::shared_ptr<const CircleParts> parts;

    bool isVolume() const { return size[2] > 1; }
    double finestSpacing() const { return finestSpacingOf(size, spacing); }
};

enum class Polarity { Either, Bright, Dark };

struct CircleSearch {
    double minRadius;
    double maxRadius;
    Polarity polarity = Polarity::Either;

    bool holds(double radius) const { return radius >= minRadius && radius <= maxRadius; }
};

constexpr float lowestCircleScore = 0.25F;
/// From this score the outer of two edges counts, since a coin's relief or a droplet's highlight
/// can be rounder than its rim.
constexpr float clearCircleScore = 0.8F;
/// In voxels of the finest spacing.
constexpr double smallestCircleRadius = 2;

/// Gives the fits of the octave that starts at a radius, and calls `search` unless it has kept them
/// from the same image, polarity and share of noise. A wider range then costs only its new octaves.
using FitStore = std::function<std::vector<Circle>(
    double radius, const std::function<std::vector<Circle>()>& search)>;

/// The accurate method: every distinct fit from `lowestCircleScore` up, best first, with the same
/// bits on both back ends. They may overlap. The range only selects among the octaves' fits.
std::vector<Circle> findCircles(const Device& device, const CircleImage& image,
                                const CircleSearch& search, const CircleMaps& maps = {},
                                const FitStore& store = {});

/// The widest range that costs the same work. Its circles within `search` are those of `search`.
CircleSearch wholeOctaves(CircleSearch search, double finestSpacing);

struct CircleGuess {
    /// Around the radii of the image's most prominent family of round objects.
    CircleSearch search;
    /// Of the clear objects outside it that neither hold one of the family nor lie in one, rising.
    std::vector<double> otherRadii;
};

CircleGuess guessCircles(const Device& device, const CircleImage& image);

/// The parameters of OpenCV's gradient Hough transform on CUDA. Lengths are in pixels.
struct ClassicSearch {
    /// One above the largest makes the range empty.
    int minRadius;
    int maxRadius;
    /// From 0.1 to 100.
    float cellSize = 1;
    float minDistance = 1;
    int edgeLevel = 100;
    /// At least 1.
    int minVotes = 30;
};

/// The classic method, in the order of the centres' votes, then their cells, then the radius. The
/// score is the radius bin's count over the circumference, up to 1; the rim's bits are left empty.
std::vector<Circle> findClassicCircles(const Device& device, const std::uint8_t* pixels,
                                       const Size3& size, const ClassicSearch& search,
                                       const CircleMaps& maps = {});

} // namespace voxcaliper::kernels
