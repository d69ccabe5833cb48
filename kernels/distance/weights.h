#pragma once

#include "kernels/runtime/grid.h"

namespace voxcaliper::kernels::distance {

/// Squared spacings as integer multiples of `unit`, which makes every comparison of distances
/// exact and independent of evaluation order. An axis of one voxel has weight 0.
struct Weights {
    std::array<std::int64_t, 3> perAxis;
    double unit;
};

/// Keys are squared distances in units of `Weights::unit`. Passes need one spare bit above them.
constexpr std::int64_t largestNarrowKey = (std::int64_t{1} << 30) - 1;
constexpr std::int64_t largestWideKey = std::int64_t{1} << 61;

/// The key of the image's diagonal.
std::int64_t largestKey(const Size3& size, const std::array<std::int64_t, 3>& weights);

/// Small weights where the spacings are in a simple ratio to float32 precision, otherwise the
/// finest that 64-bit keys allow. Throws Error for a spacing that cannot be represented.
Weights integerWeights(const Size3& size, const Vec3& spacing);

} // namespace voxcaliper::kernels::distance
