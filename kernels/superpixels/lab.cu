
#include "kernels/runtime/launch.cuh"
#include "kernels/superpixels/lab.h"

namespace voxcaliper::kernels::regions {

namespace {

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
    if (device.isCuda()) {
        forEach(device, activity, count, convert);
    } else {
        convert.runOnCpu(device);
    }
    return lab;
}

} // namespace voxcaliper::kernels::regions
