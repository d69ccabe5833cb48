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
        const int across = section.axes()[0];
        const int down = section.axes()[1];
        Voxel voxel{};
        voxel.at(section.axis) = section.index;
        for (voxel[down] = 0; voxel[down] < height; ++voxel[down]) {
            for (voxel[across] = 0; voxel[across] < width; ++voxel[across]) {
                const double share =
                    (1.0 * all[linearIndex(section.volume, voxel)] - low) / (high - low);
                values[voxel[down] * width + voxel[across]] =
                    static_cast<float>(std::fmin(std::fmax(share, 0), 1));
            }
        }
    });
    return values;
}

} // namespace voxcaliper
