#pragma once

#include "engine/data/image.h"
#include "kernels/labels/labels.h"
#include "kernels/stars/star.h"

#include <span>

namespace voxcaliper {

/// The stars that the network found in the slices, and those of them that were drawn.
struct Sections {
    std::span<const kernels::Star> stars;
    std::span<const std::int32_t> slices;
    std::span<const std::array<std::int32_t, 2>> lobes;
    /// In the order that `paintStars` was given.
    std::vector<std::int32_t> drawn;
    std::array<float, 2> zoom;
    Image labels;
    /// Of a volume or a stain: by label, how far each stands out.
    std::vector<double> brightness;
    /// Of a stain: an object needs one section that stands out so far.
    std::optional<double> leastBrightness;
};

/// For each of their labels and for 0, the object that it is part of, numbered in raster order, or
/// 0. Lobes are joined, and so are sections in neighbouring slices unless there is a waist between
/// them. What is far too flat for a nucleus is left out, and so are the faint
/// sections above and below one, which are its light out of focus, and objects that are too faint.
std::vector<kernels::Label> joinSections(const Device& device, const Sections& sections);

} // namespace voxcaliper
