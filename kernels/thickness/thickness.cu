#include "kernels/thickness/thickness.h"

#include "kernels/distance/distance.h"
#include "kernels/distance/weights.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/sparse_loop.cuh"
#include "kernels/thickness/sphere.cuh"
#include "kernels/thickness/tiles.h"

// Painting every sphere would cost their volumes. Each is first cut down to what its neighbours
// leave it. Small claims are painted at once, and the few wide ones share out the image by tiles.
namespace voxcaliper::kernels {

namespace spheres {
namespace {

constexpr Index mostInSmallClaim = 512;

struct OwnDiameter {
    const float* radii;
    float* thickness;

    HOST_DEVICE void operator()(Index i) const { thickness[i] = 2 * radii[i]; }
};

struct PaintOrMark {
    Inscribed inscribed;
    float* thickness;
    std::uint32_t* isWide;

    HOST_DEVICE bool mayMatter(const Place& centre, Index i) const {
        Sphere sphere{};
        return inscribed.depthOfClaim(centre, i, sphere) > 0;
    }

    HOST_DEVICE void operator()(const Place& centre, Index i) const {
        Sphere sphere{};
        if (!inscribed.find(centre, i, sphere)) {
            return;
        }
        if (sphere.claim.voxels() <= mostInSmallClaim) {
            inscribed.grid.paint<true>(sphere, sphere.claim, thickness);
        } else {
            shared::setBit(isWide, i);
        }
    }
};

struct GatherWide {
    Inscribed inscribed;
    Ranks wide;
    Sphere* spheres;

    HOST_DEVICE void operator()(Index word) const {
        wide.inWord(word, [&](Index i, std::uint32_t place) {
            inscribed.find(placeOf(voxelAt(inscribed.grid.size, i)), i, spheres[place]);
        });
    }
};

/// Returns the spheres that are left, or no buffer.
Buffer paintSmallClaims(const Device& device, const std::uint8_t* mask, const Grid& grid,
                        const Vec3& spacing, const DistanceOptions& options, float* thickness) {
    const Index count = voxelCount(grid.size);
    const Buffer radii = device.allocate<float>(count);
    const Buffer keys = device.allocate<Key>(count);
    distanceTransform(device.share(0, 0.35), mask, grid.size, spacing, options,
                      {.distance = radii.data<float>(), .keys = keys.data<Key>()});
    forEach(device.share(0.35, 0.4), activity, count, OwnDiameter{radii.data<float>(), thickness});

    const Inscribed inscribed{grid, radii.data<float>(), keys.data<Key>()};
    const Buffer isWide = RankedBits::clearedWords(device, count);
    forFewVoxels<8>(device.share(0.4, 0.95), activity, grid.size,
                    PaintOrMark{inscribed, thickness, isWide.data<std::uint32_t>()}, 8);
    const RankedBits wide(device.share(0.95, 0.95), isWide);
    const Index left = wide.count();
    if (left == 0) {
        return {};
    }
    if (left > std::numeric_limits<std::int32_t>::max()) {
        throw Error("The mask has too many thick parts to measure at once; crop it.");
    }
    Buffer spheres = device.allocate<Sphere>(left);
    forEach(device.share(0.95, 1), activity, isWide.bytes() / 4,
            GatherWide{inscribed, wide.ranks(), spheres.data<Sphere>()}, 8);
    return spheres;
}

} // namespace
} // namespace spheres

void localThickness(const Device& device, const std::uint8_t* mask, const Size3& size,
                    const Vec3& spacing, bool invert, float* thickness, const Size3& whole) {
    using namespace spheres;
    const DistanceOptions options{.invert = invert, .whole = whole[0] > 0 ? whole : size};
    const Grid grid{size, distance::integerWeights(options.whole, spacing).perAxis};
    if (const Buffer wide =
            paintSmallClaims(device.share(0, 0.5), mask, grid, spacing, options, thickness)) {
        paintByTiles(device.share(0.5, 1), grid, wide.data<Sphere>(),
                     wide.bytes() / Index{sizeof(Sphere)}, thickness);
    }
}

} // namespace voxcaliper::kernels
