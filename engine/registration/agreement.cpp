#include "engine/registration/fitting.h"
#include "kernels/combine/combine.h"

namespace voxcaliper::registration {

Agreement agreementOf(const Device& device, const View& fixed, const View& moving) {
    constexpr int far = 3;
    const Index count = voxelCount(fixed.grid.size);
    const Buffer both = device.allocateBytes(count);
    kernels::combine(device, fixed.counts.data<std::uint8_t>(), moving.counts.data<std::uint8_t>(),
                     count, kernels::Combination::Intersection, both.data<std::uint8_t>());
    const auto sum = [&](kernels::Described a, kernels::Described b, const Place& shift) {
        a.counts = b.counts = both.data<std::uint8_t>();
        return static_cast<double>(kernels::correlate(device, a, b, shift, {1, 1, 1}).front());
    };
    const kernels::Described a = fixed.described();
    const kernels::Described b = moving.described();
    const double most = std::max(std::sqrt(sum(a, a, {}) * sum(b, b, {})), 1.0);
    const double evidence = sum(a, b, {});
    const int depth = fixed.grid.size[2] > Index{6} * far ? far : 0;
    const double shifted = sum(a, b, {far, far, depth}) + sum(a, b, {-far, -far, depth}) +
                           sum(a, b, {far, -far, -depth}) + sum(a, b, {-far, far, -depth});
    return {(evidence - shifted / 4) / most, evidence};
}

Agreement agreementOf(Pair& pair, const Transform& transform) {
    // Coarse enough for what a linear map leaves, and for noise.
    constexpr double voxels = 2e4;
    const Geometry part = pair.overlap(transform.affine);
    const double side = pair.finestSide(part, voxels);
    const Geometry grid = coarsened(part, side);
    return agreementOf(pair.device, pair.fixed.view(side, grid, {}),
                       pair.moving.view(side, grid, transform));
}

} // namespace voxcaliper::registration
