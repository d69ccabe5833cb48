#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/launch.cuh"
#include "kernels/superpixels/regions.h"

namespace voxcaliper::kernels::regions {

namespace {

/// A multiple of 255, so that bytes fall on entries.
constexpr int curveSteps = 16 * 255;

/// The sRGB curve and CIELAB's cube root are tables, which both back ends read alike.
std::vector<float> makeCurves() {
    std::vector<float> curves(2 * (curveSteps + 2UL));
    for (int i = 0; i < curveSteps + 2; ++i) {
        const double at = 1.0 * i / curveSteps;
        curves[i] =
            static_cast<float>(at > 0.04045 ? std::pow((at + 0.055) / 1.055, 2.4) : at / 12.92);
        curves[curveSteps + 2 + i] =
            static_cast<float>(at > 216.0 / 24389 ? std::cbrt(at) : at * 841 / 108 + 4.0 / 29);
    }
    return curves;
}

struct ToLab {
    std::array<Pixels, 3> channels;
    bool isGrey;
    double black;
    double perValue;
    float chroma;
    const float* curves;
    std::int16_t* lab;

    HOST_DEVICE float linear(const Pixels& channel, Index i) const {
        const auto step = static_cast<float>((valueAt(channel, i) - black) * perValue);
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
        const float red = linear(channels[0], i);
        const float green = isGrey ? red : linear(channels[1], i);
        const float blue = isGrey ? red : linear(channels[2], i);
        // Relative to D65's white, and written so that a grey is exactly neutral.
        const auto mixed = [&](float ofRed, float ofBlue) {
            return root(green + ofRed * (red - green) + ofBlue * (blue - green));
        };
        const float y = mixed(0.212673F, 0.072175F);
        store(0, 116 * y - 16);
        if (!isGrey) {
            store(1, chroma * 500 * (mixed(0.43395F, 0.18984F) - y));
            store(2, chroma * 200 * (y - mixed(0.017757F, 0.872775F)));
        }
    }
};

} // namespace

Buffer toLab(const Device& device, const SuperpixelInput& input, float chroma) {
    static const std::vector<float> curves = makeCurves();
    const Buffer uploaded = device.upload(curves);
    const Index count = voxelCount(input.size);
    Buffer lab = device.allocate<std::int16_t>(count * std::ssize(input.channels));
    ToLab convert{.isGrey = input.channels.size() == 1,
                  .black = input.window.low,
                  .perValue = curveSteps / (input.window.high - input.window.low),
                  .chroma = chroma,
                  .curves = uploaded.data<float>(),
                  .lab = lab.data<std::int16_t>()};
    std::ranges::copy(input.channels, convert.channels.begin());
    forEach(device, activity, count, convert);
    return lab;
}

} // namespace voxcaliper::kernels::regions
