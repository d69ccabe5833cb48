#pragma once

#include "kernels/circles/circles.h"

/// The accurate method with a second look, on the host, at what its one pass gets wrong: crowds,
/// rafts, the gaps between objects, and rings that lie close together.
namespace voxcaliper::kernels {

/// In voxels of the finest spacing: a fit may end a quarter below the sizes that are searched.
constexpr double smallestFit = 0.75 * smallestCircleRadius;

struct CircleScene {
    CircleImage image;
    /// The same in the host's memory, or with no channels where the host has no copy.
    CircleImage onHost;
    /// From `noiseShareOf`.
    float noiseShare = 1;
};

/// How much of the image's gentlest slopes is noise: 1, or less where small objects fill it.
float noiseShareOf(const Device& device, const CircleImage& image);

/// As `findCircles`.
std::vector<Circle> findCirclesThoroughly(const Device& device, const CircleScene& scene,
                                          const CircleSearch& search, const CircleMaps& maps = {},
                                          const FitStore& store = {});

/// As `guessCircles`, but the range takes in the clear objects of every size. The others are
/// specks: much smaller than the rest, or fainter.
CircleGuess guessEverySize(const Device& device, const CircleScene& scene);

} // namespace voxcaliper::kernels
