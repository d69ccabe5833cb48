#pragma once

#include "engine/ops/classify/strokes.h"
#include "engine/sources/samples.h"
#include "tests/support/scenes.h"

namespace voxcaliper::testing {

/// The culture sample, mirrored outwards, with no calibration.
inline Image tiledCulture(Index side) {
    const Image sample = sampleNamed("culture").generate({});
    const Size3& size = sample.geometry.size;
    const std::vector<std::uint16_t> tile = valuesOf<std::uint16_t>(sample);
    const auto mirrored = [](Index at, Index length) {
        return at / length % 2 == 0 ? at % length : length - 1 - at % length;
    };
    std::vector<std::uint16_t> values(side * side);
    for (Index i = 0; i < side * side; ++i) {
        values[i] =
            tile[linearIndex(size, {mirrored(i % side, size[0]), mirrored(i / side, size[1]), 0})];
    }
    return imageOf({.size = {side, side, 1}}, values);
}

/// 5,000 single pixels. Their class is that of a pixel nearby, since a hand also strays over edges.
inline std::vector<Edit> strokesOnCulture(const Image& image) {
    constexpr double brightestBackground = 620;
    std::vector<Edit> edits;
    const Size3& size = image.geometry.size;
    for (const float share : noise(5000, 1)) {
        const auto voxel =
            static_cast<Index>(0.999 * share * static_cast<double>(voxelCount(size)));
        const bool isNucleus = image.channels[0]->valueAt(voxel + 2) > brightestBackground;
        edits.push_back(
            {"classify", strokeAction(isNucleus ? 2 : 1), {asPoint(voxelAt(size, voxel))}});
    }
    return edits;
}

} // namespace voxcaliper::testing
