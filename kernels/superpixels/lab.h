#pragma once

#include "kernels/runtime/any_pixel.h"
#include "kernels/superpixels/regions.h"

namespace voxcaliper::kernels::regions {

/// A multiple of 255, so that bytes fall on entries.
constexpr int curveSteps = 16 * 255;

constexpr float redInX = 0.43395F; // NOLINT(modernize-use-std-numbers)

struct ToLab {
    std::array<Pixels, 3> channels;
    bool isGrey;
    double black;
    double perValue;
    float chroma;
    const float* curves;
    std::int16_t* lab;

    HOST_DEVICE float linear(double value) const {
        const auto step = static_cast<float>((value - black) * perValue);
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative.
        return curves[step > 0 ? static_cast<int>(std::min(step, 1.0F * curveSteps) + 0.5F) : 0];
    }

    HOST_DEVICE float root(float share) const {
        const float step = share * curveSteps;
        const float* below = curves + curveSteps + 2 + static_cast<int>(step);
        return below[0] + (below[1] - below[0]) * (step - std::floor(step));
    }

    HOST_DEVICE void operator()(Index i) const {
        const auto store = [&](int plane, float value) {
            lab[plane * channels[0].count + i] =
                static_cast<std::int16_t>(std::floor(value * Colours::perUnit + 0.5F));
        };
        const float red = linear(valueAt(channels[0], i));
        const float green = isGrey ? red : linear(valueAt(channels[1], i));
        const float blue = isGrey ? red : linear(valueAt(channels[2], i));
        // Relative to D65's white, and written so that a grey is exactly neutral.
        const auto mixed = [&](float ofRed, float ofBlue) {
            return root(green + ofRed * (red - green) + ofBlue * (blue - green));
        };
        const float y = mixed(0.212673F, 0.072175F);
        store(0, 116 * y - 16);
        if (!isGrey) {
            store(1, chroma * 500 * (mixed(redInX, 0.18984F) - y));
            store(2, chroma * 200 * (y - mixed(0.017757F, 0.872775F)));
        }
    }

    /// The same values for all voxels, in vectors on the CPU.
    void runOnCpu(const Device& device) const;
};

} // namespace voxcaliper::kernels::regions
