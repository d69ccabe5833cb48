#pragma once

#include "engine/data/shapes.h"
#include "kernels/labels/longest.h"
#include "kernels/labels/moments.h"

namespace voxcaliper {

/// What was measured of one label.
struct LabelRow {
    kernels::Label label;
    int layer;
    kernels::Extent extent;
    double surface;
    kernels::Chord longest;
    /// In voxels.
    kernels::Matrix3 covariance;
    /// Where it was asked for.
    kernels::Convexity convexity;
    /// By channel.
    std::vector<kernels::Spread> spreads;
    /// By channel, the median and then the percentiles.
    std::vector<double> quantiles;
};

/// Of the sphere, or in 2D the disc, that is as large.
double equalSphereSurface(const kernels::Extent& extent, const Geometry& grid);

/// With the table of Measure labels. The rows have the values of each of the image's channels; with
/// no channels those columns are there, and empty.
Shapes shapesOf(const std::vector<LabelRow>& rows, const Image& labels, const Image& image,
                const std::vector<double>& percentiles, bool hasConvexity);

/// The voxel axis that runs from foot to head, or else z.
int axialAxisOf(const Geometry& grid);

/// For a value of one of the image's channels. Its key is plain for the first, and ends in the
/// number of any other.
Column channelColumn(const std::string& key, const std::string& label, const Image& image,
                     int channel);

} // namespace voxcaliper
