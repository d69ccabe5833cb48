#pragma once

#include "engine/graph/source.h"
#include "engine/objects/round_objects.h"

namespace voxcaliper::truth {

/// Whether the file is a table. One that ends in .txt may also be YOLO's, which has no header.
bool isTable(const std::filesystem::path& path);

/// A table's objects in this image and time point, in its voxels. `grid` is the source's, with any
/// typed calibration. Failures throw Error with the bare cause.
std::vector<Ball> marksIn(std::string_view text, const Source& source, const Geometry& grid);

} // namespace voxcaliper::truth
