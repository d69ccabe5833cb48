#pragma once

#include "kernels/circles/host_image.h"
#include "kernels/circles/placed.h"
#include "kernels/circles/samples.h"

#include <span>

namespace voxcaliper::kernels::hough {

inline FanShape fanShape(const CircleImage& image, const Placed& around, float from, float to,
                         float spacing) {
    return {around.in(image).centre, from, spacing, static_cast<int>((to - from) / spacing) + 1};
}

/// Every `stride`-th of the `rimDirections`, in voxels for each voxel of the finest spacing.
inline std::vector<Vec3> headingsOf(const CircleImage& image, int stride) {
    const auto& directions = rimDirections(image.isVolume());
    const double finest = image.finestSpacing();
    std::vector<Vec3> headings(directions.size() / stride);
    for (std::size_t i = 0; i < headings.size(); ++i) {
        for (int axis = 0; axis < 3; ++axis) {
            headings[i][axis] = directions[i * stride][axis] * finest / image.spacing[axis];
        }
    }
    return headings;
}

/// An image's brightness along the `rimDirections` from a centre, at full resolution and on the
/// host. What lies outside the image is NaN.
struct Fan : FanShape {
    /// Sector by sector, outwards.
    std::vector<float> values;

    /// Takes every `stride`-th sector.
    Fan(const HostImage& image, const FanShape& shape, int stride = 1) : FanShape(shape) {
        const std::vector<Vec3> headings = headingsOf(image, stride);
        values.resize(headings.size() * samples);
        image.addFan(shape, headings, values.data());
        average(image);
    }

    /// One of those that `sampleFans` took.
    Fan(const CircleImage& image, const FanShape& shape, const FanSums& sums, Index which)
        : FanShape(shape), values(sums.values.begin() + sums.starts[which],
                                  sums.values.begin() + sums.starts[which + 1]) {
        average(image);
    }

    int sectors() const { return static_cast<int>(values.size()) / samples; }
    std::span<const float> along(int sector) const {
        return std::span(values).subspan(Index{sector} * samples, samples);
    }

private:
    void average(const CircleImage& image) {
        for (float& value : values) {
            value = std::isfinite(value) ? value / static_cast<float>(image.channels.size()) : NAN;
        }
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
