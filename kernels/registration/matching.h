#pragma once

#include "kernels/registration/descriptors.h"
#include "kernels/runtime/place.h"

/// Compares two images' descriptors under whole shifts. Costs are integers, and floats are added
/// in one order, so both back ends give the same bits.
namespace voxcaliper::kernels {

struct Described {
    const Descriptor* descriptors;
    /// Whether each voxel counts.
    const std::uint8_t* counts;
    Size3 size;
};

/// For each shift from `first` on, in a box of that size: the sum of the products of the
/// descriptors, less their means, of each fixed voxel and the moving one that lies so far from it.
std::vector<Index> correlate(const Device& device, const Described& fixed, const Described& moving,
                             const Place& first, const Size3& shifts);

/// What the voxels of a block say of its shift, in voxels.
struct Pull {
    /// Where they would take it, from where it was expected.
    std::array<float, 3> step;
    /// From 0, where they say nothing, to 1.
    float weight;
};

/// How likely each small shift is, for each block of an image.
class BlockMatches {
public:
    /// The longest shift along an axis.
    static constexpr int reach = 2;

    /// Both have one size, and a voxel must count in both. With `pools`, a block also heeds its
    /// neighbours' voxels.
    BlockMatches(const Device& device, const Described& fixed, const Described& moving,
                 const Place& blockSize, bool pools);

    const Size3& size() const { return size_; }

    /// Weighs the shifts under a Gaussian of `spread` voxels around the three parts of `expected`.
    void pulls(const Device& device, const std::array<const float*, 3>& expected, float spread,
               Pull* output) const;

private:
    Size3 size_;
    bool isVolume_;
    Buffer likelihoods_;
};

} // namespace voxcaliper::kernels
