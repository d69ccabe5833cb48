#include "tests/support/scenes.h"

#include "kernels/gaussian/gaussian.h"

#include <random>

namespace voxcaliper::testing {

Geometry gridOf(const Size3& size, const Vec3& spacing) {
    return {.size = size, .spacing = spacing, .spacingIsKnown = {true, true, true}, .unit = "mm"};
}

std::vector<float> noise(Index count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random() >> 8) * 0x1p-24F; });
    return values;
}

Mask randomMask(const Size3& size, double backgroundShare, unsigned seed) {
    Mask mask(voxelCount(size));
    std::ranges::transform(noise(voxelCount(size), seed), mask.begin(),
                           [=](float value) { return value >= backgroundShare; });
    return mask;
}

std::vector<float> blurredNoise(const Size3& size, unsigned seed, const Device& device) {
    const Buffer input = device.upload(noise(voxelCount(size), seed));
    const Buffer blurred = device.allocate<float>(voxelCount(size));
    kernels::gaussian(device, input.data<float>(), size, {1, 1, 1}, 6, blurred.data<float>());
    return device.download<float>(blurred);
}

Mask blobs(const Size3& size, unsigned seed, const Device& device) {
    Mask mask(voxelCount(size));
    std::ranges::transform(blurredNoise(size, seed, device), mask.begin(),
                           [](float value) { return value > 0.5F; });
    return mask;
}

} // namespace voxcaliper::testing
