#include "kernels/gaussian/gaussian.h"

#include "kernels/gaussian/axis_pass.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <cmath>

namespace voxcaliper::kernels {

namespace {

struct AxisTaps {
    int axis;
    std::vector<float> taps;
};

/// The centre tap and those to one side of it.
std::vector<float> tapsFor(double sigmaVoxels) {
    const auto radius = static_cast<int>(std::lround(gaussianReach * sigmaVoxels));
    const auto bell = [sigmaVoxels](int k) {
        return std::exp(-0.5 * std::pow(k / sigmaVoxels, 2));
    };
    double total = 1;
    for (int k = 1; k <= radius; ++k) {
        total += 2 * bell(k);
    }
    std::vector<float> taps{static_cast<float>(1 / total)};
    for (int k = 1; k <= radius; ++k) {
        taps.push_back(static_cast<float>(bell(k) / total));
    }
    return taps;
}

std::vector<AxisTaps> plan(const Size3& size, const Vec3& spacing, double sigma) {
    std::vector<AxisTaps> passes;
    for (int axis = 0; axis < 3; ++axis) {
        const double sigmaVoxels = size[axis] > 1 ? sigma / spacing[axis] : 0;
        if (sigmaVoxels > maxSigmaVoxels) {
            throw Error(fmt::format(
                "A sigma of {:g} is {:.0f} voxels wide; the limit is {:g}. Use less smoothing.",
                sigma, std::ceil(sigmaVoxels), maxSigmaVoxels));
        }
        if (std::vector<float> taps = tapsFor(sigmaVoxels); taps.size() > 1) {
            passes.push_back({axis, std::move(taps)});
        }
    }
    if (passes.empty()) {
        passes.push_back({0, {1.0F}});
    }
    return passes;
}

} // namespace

void gaussian(const Device& device, Pixels input, const Size3& size, const Vec3& spacing,
              double sigma, float* output) {
    const std::vector<AxisTaps> passes = plan(size, spacing, sigma);

    const auto count = static_cast<int>(passes.size());
    const bool joinsRows =
        !device.isCuda() && count > 1 && passes[0].axis == 0 && passes[1].axis == 1;
    const int first = joinsRows ? 1 : 0;
    const Buffer scratch = count - first > 1 ? device.allocate<float>(voxelCount(size)) : Buffer();
    for (int i = first; i < count; ++i) {
        // Alternates, so that the last pass lands in the output.
        float* target = (count - i) % 2 == 1 ? output : scratch.data<float>();
        const auto passOf = [&](const AxisTaps& own, const float* taps) {
            return smoothing::AxisPass{input, target, linesAlong(size, own.axis), taps,
                                       static_cast<int>(own.taps.size()) - 1};
        };
        const Device part = device.share(1.0 * i / count, (i + 1.0) / count);
        if (device.isCuda()) {
            const Buffer taps = device.upload(passes[i].taps);
            smoothing::passOnCuda(part, passOf(passes[i], taps.data<float>()));
        } else {
            const smoothing::AxisPass rows = passOf(passes[0], passes[0].taps.data());
            smoothing::passOnCpu(part, passOf(passes[i], passes[i].taps.data()),
                                 joinsRows && i == 1 ? &rows : nullptr);
        }
        input = {target, PixelType::Float32, input.count};
    }
}

} // namespace voxcaliper::kernels
