#pragma once

#include "kernels/circles/neighbours.h"
#include "kernels/circles/samples.h"
#include "kernels/circles/votes.h"

#include <numbers>

/// Small objects that fill an image leave no flat ground on which to measure its noise. They differ
/// from coarse noise in that clear circles of one polarity cover much of the image.
namespace voxcaliper::kernels::hough::crowd {

/// The middle of an image, in the device's memory.
struct Sample {
    CircleImage image;
    std::vector<Buffer> buffers;

    Sample(const Device& device, const CircleImage& whole) : image(whole) {
        for (Index& length : image.size) {
            length = std::min<Index>(length, whole.isVolume() ? 32 : 96);
        }
        buffers = middleOf(device, whole, image.size);
        image.parts.reset();
        for (std::size_t c = 0; c < buffers.size(); ++c) {
            image.channels[c] = {buffers[c].data(), image.channels[c].type, voxelCount(image.size)};
        }
    }

    /// The share of it that the circles cover.
    double coveredBy(const std::vector<Circle>& circles) const {
        double sum = 0;
        for (const Circle& circle : circles) {
            sum += std::numbers::pi * circle.radius * circle.radius *
                   (image.isVolume() ? 4.0 / 3 * circle.radius / image.spacing[2] : 1);
        }
        return sum / image.spacing[0] / image.spacing[1] /
               static_cast<double>(voxelCount(image.size));
    }
};

/// Those of the commoner polarity, if they are a crowd.
inline std::vector<Circle> crowdAmong(const std::vector<Circle>& circles, const Sample& sample) {
    std::array<std::vector<Circle>, 2> bySign;
    for (const Circle& circle : circles) {
        if (circle.score >= clearCircleScore) {
            bySign[circle.sign > 0 ? 1 : 0].push_back(circle);
        }
    }
    std::ranges::sort(bySign, {}, [&](const auto& own) { return sample.coveredBy(own); });
    const auto& [fewer, more] = bySign;
    const double leastCovered = sample.image.isVolume() ? 0.06 : 0.15;
    const bool isCrowd =
        more.size() >= 8 &&
        sample.coveredBy(more) > std::max(leastCovered, 3 * sample.coveredBy(fewer));
    return isCrowd ? more : std::vector<Circle>();
}

} // namespace voxcaliper::kernels::hough::crowd
