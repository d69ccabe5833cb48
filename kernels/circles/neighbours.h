#pragma once

#include "kernels/circles/circles.h"
#include "kernels/suppress/suppress.h"

/// What fitted circles do to each other. The lists are in the host's memory.
namespace voxcaliper::kernels::hough {

/// A rim with less of itself in sight is scored as if this much were.
constexpr float leastVisible = 0.4F;

/// Those that suppression keeps, in its order. `rankOf` gives a circle's score and class.
std::vector<Circle> thinned(const Device& device, const CircleImage& image,
                            const std::vector<Circle>& circles, const SuppressOptions& options,
                            std::pair<float, std::int32_t> (*rankOf)(const Circle&));

/// Raises the score of a circle whose rim has gaps where a like neighbour touches or covers it.
void excuseHiddenRims(const Device& device, const CircleImage& image, std::vector<Circle>& circles);

/// Drops a circle whose rim belongs to better or larger ones of the other polarity around it: that
/// is the ground between them. `circles` are best first.
void dropGaps(const Device& device, const CircleImage& image, std::vector<Circle>& circles);

/// Halves the score of a faint ring close around a strong rim, such as a bead's diffraction fringe.
void discountFringes(const Device& device, const CircleImage& image, std::vector<Circle>& circles);

} // namespace voxcaliper::kernels::hough
