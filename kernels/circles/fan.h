#pragma once

#include "kernels/circles/placed.h"

#include <span>

namespace voxcaliper::kernels::hough {

/// An image's brightness along the `rimDirections` from a centre, at full resolution and on the
/// host. Lengths are in voxels of the finest spacing. What lies outside the image is NaN.
struct Fan {
    float first;
    float step;
    int samples;
    /// Sector by sector, outwards.
    std::vector<float> values;

    /// Takes every `stride`-th sector.
    Fan(const CircleImage& image, const Placed& around, float from, float to, float spacing,
        int stride = 1)
        : first(from), step(spacing), samples(static_cast<int>((to - from) / spacing) + 1) {
        const auto& directions = rimDirections(image.isVolume());
        values.resize(directions.size() / stride * samples);
        const std::array<float, 3> centre = around.in(image).centre;
        const double finest = image.finestSpacing();
        for (const Pixels& channel : image.channels) {
            visitPixels(channel, [&](const auto* pixels) {
                for (int sector = 0; sector < sectors(); ++sector) {
                    Vec3 heading{};
                    for (int axis = 0; axis < 3; ++axis) {
                        heading[axis] =
                            directions[Index{sector} * stride][axis] * finest / image.spacing[axis];
                    }
                    for (int i = 0; i < samples; ++i) {
                        const double length = radiusAt(static_cast<float>(i));
                        values[sector * samples + i] += between(pixels, image.size,
                                                                {centre[0] + length * heading[0],
                                                                 centre[1] + length * heading[1],
                                                                 centre[2] + length * heading[2]});
                    }
                }
            });
        }
        for (float& value : values) {
            value = std::isfinite(value) ? value / static_cast<float>(image.channels.size()) : NAN;
        }
    }

    int sectors() const { return static_cast<int>(values.size()) / samples; }
    float radiusAt(float sample) const { return first + step * sample; }
    std::span<const float> along(int sector) const {
        return std::span(values).subspan(Index{sector} * samples, samples);
    }

private:
    /// Linear between voxels.
    static float between(const auto* pixels, const Size3& size, const Vec3& voxel) {
        Voxel low{};
        std::array<float, 3> share{};
        for (int axis = 0; axis < (size[2] > 1 ? 3 : 2); ++axis) {
            if (voxel[axis] < 0 || voxel[axis] >= static_cast<double>(size[axis] - 1)) {
                return NAN;
            }
            low[axis] = static_cast<Index>(voxel[axis]);
            share[axis] = static_cast<float>(voxel[axis] - static_cast<double>(low[axis]));
        }
        const auto mix = [](auto from, auto to, float part) {
            return static_cast<float>(from) +
                   part * (static_cast<float>(to) - static_cast<float>(from));
        };
        const auto inPlane = [&](const auto* corner) {
            return mix(mix(corner[0], corner[1], share[0]),
                       mix(corner[size[0]], corner[size[0] + 1], share[0]), share[1]);
        };
        const auto* corner = pixels + linearIndex(size, low);
        return size[2] > 1 ? mix(inPlane(corner), inPlane(corner + size[0] * size[1]), share[2])
                           : inPlane(corner);
    }
};

/// Of those that are numbers; NaN if none is.
inline float medianOf(std::vector<float> values) {
    std::erase_if(values, [](float value) { return std::isnan(value); });
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? NAN : *middle;
}

} // namespace voxcaliper::kernels::hough
