#include "kernels/circles/noise.h"

#include <numeric>

namespace voxcaliper::kernels::hough {

namespace {

/// The root of the counted squares' quantile.
float sizeAt(std::span<const std::uint32_t> counts, double share) {
    const double wanted = share * std::accumulate(counts.begin(), counts.end(), 0.0);
    std::uint32_t bin = 0;
    for (double below = 0; (below += counts[bin]) < wanted;) {
        ++bin;
    }
    return std::sqrt(std::bit_cast<float>((2 * bin + 1) << (energyShift - 1)));
}

/// What rounding leaves in a clean image. One of 8 bits has often been a JPEG, which flattens the
/// noise but keeps some round ripples of it.
float roundingOf(const CircleImage& image) {
    const PixelType type = image.channels[0].type;
    if (image.isExact || !isInteger(type)) {
        return 0;
    }
    return type == PixelType::UInt8 ? 0.45F : 0.15F;
}

} // namespace

float noiseOf(std::span<const std::uint32_t> bins, const CircleImage& image, float noiseShare) {
    const auto slopes = bins.first(energyBins);
    // The lower quartile holds even where most of the image is edges. These are chi's.
    const float measured = sizeAt(slopes, 0.25) / (image.isVolume() ? 1.101F : 0.758F);
    // It misses sparse speckles, which the grain's tail has. The factors are 0.7 of what the blur
    // leaves of white noise, so that the quartile decides wherever that is all there is.
    const float speckles =
        sizeAt(bins.last(energyBins), 0.95) / 1.96F * (image.isVolume() ? 0.048F : 0.095F);
    const float echoesOfEdges = 0.008F * sizeAt(slopes, 0.99);
    return std::max({noiseShare * measured, speckles, echoesOfEdges, roundingOf(image)});
}

} // namespace voxcaliper::kernels::hough
