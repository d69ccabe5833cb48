#include "engine/ops/masks/object_survey.h"

#include "engine/masks/level.h"
#include "engine/ops/common.h"
#include "engine/ops/maps.h"
#include "kernels/surfaces/surfaces.h"

// Every decision rests on counts of voxels, so that both devices make the same one.
namespace voxcaliper {

namespace object_survey {
namespace {

Image surfaceOf(const Device& device, const Image& mask) {
    if (mask.isChunked()) {
        return filteredInTiles(device, mask, 0, 1, surfaceOf);
    }
    ImageDraft<std::uint8_t> surface(device, mask.geometry);
    kernels::markSurface(device, maskData(device, mask), mask.geometry.size, surface.data());
    return std::move(surface).finish(Content::Mask);
}

/// The smoothed image, parted at Otsu's level.
struct Sides {
    Image bright;
    Image dark;
    Index outline = 0;
};

/// Nothing for a flat image.
std::optional<Sides> sidesAt(const Device& device, const Image& image, double sigmaVoxels) {
    const Image smooth = smoothed(device, image, sigmaVoxels * image.geometry.finestSpacing());
    const kernels::Statistics values = smooth.channels.front()->statistics(device);
    if (!(values.maximum - values.minimum > 1e-6 * std::abs(values.maximum))) {
        return std::nullopt;
    }
    const double level = trimmedLevelOf(device, smooth).value;
    Sides sides{maskWithin(device, smooth, {std::nextafter(level, infinity), infinity}),
                maskWithin(device, smooth, {-infinity, level})};
    sides.outline = voxelsIn(device, surfaceOf(device, sides.bright));
    return sides;
}

/// Of the discs or balls whose mean depth is that of the mask, in the finest voxels.
double meanRadiusOf(const Device& device, const Image& mask) {
    const Image depths = distanceIn(device, mask, false);
    const auto summary = depths.channels.front()->summary(device);
    double sum = 0;
    for (Index bin = 1; bin < std::ssize(summary->histogram.counts); ++bin) {
        sum += summary->histogram.centre(bin) * static_cast<double>(summary->histogram.counts[bin]);
    }
    const double depth = sum / static_cast<double>(std::max(voxelsIn(device, mask), Index{1}));
    return (mask.geometry.isVolume() ? 4 : 3) * (depth / mask.geometry.finestSpacing() - 0.4);
}

/// The part of the outline that curves around the bright side. A blurred mask is under a half
/// there.
double convexFraction(const Device& device, const Sides& sides) {
    const double radius =
        std::min(meanRadiusOf(device, sides.bright), meanRadiusOf(device, sides.dark));
    const double sigma = std::clamp(radius / 3, 2.0, 32.0) * sides.bright.geometry.finestSpacing();
    const Image underHalf =
        maskWithin(device, smoothed(device, sides.bright, sigma), {-infinity, 0.5});
    double fraction = 0;
    for (const Image& mask : {sides.bright, sides.dark}) {
        const Image surface = surfaceOf(device, mask);
        const Index under = voxelsIn(
            device, combined(device, surface, underHalf, kernels::Combination::Intersection));
        fraction += static_cast<double>(under) /
                    static_cast<double>(std::max(voxelsIn(device, surface), Index{1})) / 2;
    }
    return fraction;
}

/// Objects cover less than their background. Where that is not clear, they are the convex side.
bool areObjectsDark(const Device& device, const Sides& sides) {
    const auto bright = static_cast<double>(voxelsIn(device, sides.bright));
    const double excess =
        bright / (bright + static_cast<double>(voxelsIn(device, sides.dark))) - 0.5;
    // A tie goes to bright objects, which are the usual ones.
    return std::abs(excess) > 0.2 ? excess > 0 : convexFraction(device, sides) - excess / 2 < 0.47;
}

} // namespace
} // namespace object_survey

Image withOutliersClamped(const Device& device, const Image& image) {
    const kernels::Statistics all = image.channels.front()->statistics(device);
    if (!(all.minimum < all.maximum)) {
        return image;
    }
    const auto [low, high] = trimmedLevelOf(device, image).range;
    if (low == all.minimum && high == all.maximum) {
        return image;
    }
    const std::array ends{static_cast<float>(low), static_cast<float>(high)};
    return voxelByVoxel<float>(
        device, {asFloat(device, image)}, image.content,
        [ends](const Device& own, const auto& images, float* clamped) {
            kernels::clamp(own, floatData(own, images[0]), voxelCount(images[0].geometry.size),
                           ends[0], ends[1], clamped);
        },
        image.valueUnit);
}

ObjectSurvey surveyObjects(const Device& device, const Image& image) {
    using namespace object_survey;
    // Twice the smoothing halves the outline of noise, and leaves that of objects.
    constexpr double keptOutline = 0.65;
    constexpr double mostSigma = 8;
    constexpr double radiusPerSigma = 30;
    ObjectSurvey survey;
    std::optional<Sides> sides = sidesAt(device.share(0, 0.3), image, 1);
    for (; sides; survey.sigmaVoxels *= 2) {
        std::optional<Sides> coarser =
            sidesAt(device.share(0.3, 0.3), image, 2 * survey.sigmaVoxels);
        if (!coarser || static_cast<double>(coarser->outline) >=
                            keptOutline * static_cast<double>(sides->outline)) {
            survey.areDark = areObjectsDark(device.share(0.7, 0.7), *sides);
            const double radius =
                meanRadiusOf(device.share(0.7, 1), survey.areDark ? sides->dark : sides->bright);
            survey.sigmaVoxels = std::clamp(radius / radiusPerSigma, survey.sigmaVoxels, mostSigma);
            return survey;
        }
        if (survey.sigmaVoxels == mostSigma) {
            return {.isOnlyNoise = true};
        }
        sides = std::move(coarser);
    }
    return survey;
}

} // namespace voxcaliper
