#pragma once

#include "kernels/superpixels/regions.h"

#include <bit>

/// Bayesian adaptive superpixels (Uziel, Ronen and Freifeld, 2019): a mixture of Gaussians over
/// position and colour, whose regions stay connected while they move, split and merge.
namespace voxcaliper::kernels::regions {

/// The log evidence that two parts are better described apart than together: BASS's to first order
/// in their colour scatter, which is Ward's criterion, and a term that favours equal sizes. It is
/// the same for every size of cell.
struct Evidence {
    static constexpr double toSplit = 8;
    static constexpr double toMerge = 5;
    static constexpr double ofSize = 4;

    double cellVoxels;
    /// Of a squared difference in fixed-point colour.
    double weight;

    HOST_DEVICE double operator()(const Moments& a, const Moments& b) const {
        double square = 0;
        for (int part = Moments::Colour; part < Moments::Position; ++part) {
            square += (a.mean(part) - b.mean(part)) * (a.mean(part) - b.mean(part));
        }
        const double size = a.count() * b.count() / (a.count() + b.count()) / cellVoxels;
        return size * (weight * square + ofSize);
    }
};

/// A region's Gaussians, in voxels and fixed-point colour.
struct alignas(16) Model {
    std::array<float, 3> colour;
    float logVolume;
    std::array<float, 3> centre;
    /// What multiplies xx, xy, yy, xz, yz and zz.
    std::array<float, 6> precision;
};

/// What a sweep over a picture needs, for the CPU's vectors.
struct PictureSweep {
    Index width;
    Colours colours;
    const Model* models;
    Label* labels;
    std::uint8_t* isStale;
    float colourWeight;
    float pottsWeight;
    bool hasNewModels;
    /// By the bits of the neighbours that share a pixel's label.
    const std::array<bool, 512>* mayLeave;

    /// Moves the pixels of one parity, as `Sweep` does, in a row that is not the first or the last.
    /// It leaves out both ends. `listed` has room for half the row and a vector more.
    void takeRow(Index y, Index parity, int* listed) const;
};

/// The moments must be up to date before each, and are not after. `areas` holds a float for each
/// label: the voxels that its prior expects.
void splitRegions(const Device& device, Partition& partition, Buffer& areas, int axis,
                  const Evidence& evidence);
void mergeRegions(const Device& device, const Partition& partition, const Buffer& areas,
                  const Evidence& evidence);

} // namespace voxcaliper::kernels::regions
