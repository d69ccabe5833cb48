#pragma once

#include "engine/data/shapes.h"
#include "kernels/labels/measure.h"

namespace voxcaliper {

/// What was measured of one label.
struct LabelRow {
    kernels::Label label;
    int layer;
    kernels::Extent extent;
    double surface;
    /// Between voxel centres.
    double longest;
    /// By channel.
    std::vector<kernels::Spread> spreads;
};

/// Of the sphere, or in 2D the disc, that is as large.
double equalSphereSurface(const kernels::Extent& extent, const Geometry& grid);

/// With the table of Measure labels. The rows have the values of each of the image's channels; with
/// no channels those columns are there, and empty.
Shapes shapesOf(const std::vector<LabelRow>& rows, const Image& labels, const Image& image);

} // namespace voxcaliper
