#pragma once

#include "engine/data/edit.h"
#include "engine/graph/param.h"

/// A stroke is an edit whose points are joined by lines, in one slice. Its action is its class.
namespace voxcaliper {

/// The names of the classes, with commas between them.
const Param& classNamesParam();

/// At least two, and at least `count`. One without a name is called by its number.
std::vector<std::string> classNamesOf(const Settings& settings, int count = 0);

/// Classes count from 1, and 0 rubs strokes out.
std::string strokeAction(int number);
/// Nothing for another edit.
std::optional<int> classOfStroke(const Edit& edit);

Rgb classColour(int number);

/// The voxels of the grid that the strokes leave painted, rising, each with its class.
std::vector<std::pair<Index, int>> paintedVoxels(const HandWork& strokes, const Geometry& grid);

} // namespace voxcaliper
