#pragma once

#include "engine/annotations/strokes.h"
#include "engine/segments/shown_image.h"

namespace voxcaliper {

/// One channel of a section, row by row, from 0 to 1 over its window. NaN is 0.
inline std::vector<float> windowedValues(const ShownImage& shown, std::size_t channel,
                                         const Section& section) {
    const Index width = section.size()[0];
    const Index height = section.size()[1];
    const auto [low, high] = shown.windows[channel];
    std::vector<float> values(width * height);
    visitPixels(shown.image.channels[channel]->pixels(Device()), [&](const auto* all) {
        for (Index y = 0; y < height; ++y) {
            for (Index x = 0; x < width; ++x) {
                const std::optional<Voxel> voxel = section.voxelAt(x, y);
                const double share =
                    voxel ? (1.0 * all[linearIndex(section.volume, *voxel)] - low) / (high - low)
                          : 0;
                values[y * width + x] = static_cast<float>(std::fmin(std::fmax(share, 0), 1));
            }
        }
    });
    return values;
}

} // namespace voxcaliper
