#pragma once

#include "kernels/circles/pyramid.h"

/// The accurate method on boxes of an image, whose fits add up to those of the whole, bit for bit.
namespace voxcaliper::kernels::hough {

/// One channel of a level, before the blur.
struct Plane {
    Pixels pixels;
    /// Holds them, unless they are the image's own.
    Buffer buffer;

    static Plane of(const Buffer& floats, Index count) {
        return {{floats.data(), PixelType::Float32, count}, floats};
    }
};

struct LevelPart {
    const Level& level;
    /// The voxels that it answers for, and those that it holds.
    VoxelBox core;
    VoxelBox box;
    /// In the device's memory.
    std::vector<Pixels> planes;

    bool isWhole() const { return box.size() == level.size; }
    /// The level's, with grids that cover only the box.
    std::vector<Band> bands() const;
    /// The core, and what lies beyond it outside the level.
    Region own() const;
    /// Where a fit may lie, with its rim, and read only what the whole level would give it.
    Region known() const;
};

/// What the box needs around the core for counting noise, and for all but the rarest fits.
Size3 noiseHaloOf(const Level& level);
Size3 fitHaloOf(const Level& level);

struct PartFits {
    std::vector<Circle> circles;
    /// Some fit wandered out of the box, so the part must be searched again in a wider one.
    bool hasStrays = false;
};

class PartSearch {
public:
    static const PartSearch& on(const Device& device) {
        return device.isCuda() ? onCuda() : onCpu();
    }

    /// The first level's plane. It looks one voxel along x and y.
    virtual Plane mend(const Device& device, const Pixels& pixels, const Size3& size) const = 0;
    /// The next level's, from a box that starts at a multiple of the factor.
    virtual Plane reduce(const Device& device, const Pixels& pixels, const Size3& size,
                         const Place& factor) const = 0;
    /// Their sums over the parts are for `noiseOf`.
    virtual std::vector<std::uint32_t> countNoise(const Device& device, const CircleImage& image,
                                                  const LevelPart& part) const = 0;
    virtual PartFits fit(const Device& device, const CircleImage& image, const LevelPart& part,
                         Polarity polarity, float noise) const = 0;

    virtual ~PartSearch() = default;

private:
    static const PartSearch& onCpu();
    static const PartSearch& onCuda();
};

} // namespace voxcaliper::kernels::hough
