#pragma once

#include "engine/data/chunks.h"

/// The coarser copies of chunked images, from which views draw what is too large to be read.
namespace voxcaliper {

/// Of a volume. A picture has half as many.
constexpr Index mostOverviewVoxels = Index{1} << 23;

/// Whether it is in memory, or has a level that is small enough to be shown at once.
bool hasOverview(const Image& image);

/// Gives the channels as many more levels as it takes for the last to be an overview. That is one
/// pass for them all, since many files store them together.
void addLevels(const Device& device, const Image& image);

/// The finest level that is small enough to be shown at once, in host memory. Its grid covers the
/// same space. It adds the levels that the channels lack.
Image overviewOf(const Device& device, const Image& image);

/// One voxel for each of these places along the three axes, which rise. They come from the coarsest
/// level that has about as many, or from a sketch where that level would be slow to read.
Buffer sampledAt(const Chunks& chunks, std::array<std::vector<Index>, 3> places);

} // namespace voxcaliper
