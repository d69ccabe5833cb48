#pragma once

#include "engine/graph/source.h"

/// Where the sources of one item lie against each other, when their files do not say it truly.
namespace voxcaliper {

/// Whether `a` may be an array that was saved without the geometry of `b`: as large, at the
/// origin, unturned, of spacing 1 or the other's, and not lying about where the other does.
bool mayLackPlaceOf(const Geometry& a, const Geometry& b);

/// What any of the sources has been told.
Answers answersOf(const std::vector<Source>& sources);

/// Whether the user has two such sources matched voxel for voxel. Throws Question until they say.
bool matchesVoxels(const std::vector<Source>& sources, const Source& lacking, const Source& other);

/// Throws Question where one step reads both, and their scanners' positions may not agree.
void checkFramesAgree(const Answers& answers, const Geometry& a, const Geometry& b);

/// Likewise for two sources with no spacing and of different sizes.
void checkSizesAgree(const Answers& answers, const Geometry& a, const Geometry& b);

/// Whether it is a calibrated volume whose distance between slices is not known.
bool lacksSliceSpacing(const Geometry& grid);

/// Throws Error for such a volume.
void checkSliceSpacing(const Geometry& grid);

} // namespace voxcaliper
