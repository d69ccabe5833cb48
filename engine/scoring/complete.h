#pragma once

#include "engine/scoring/set.h"

namespace voxcaliper::detections {

/// Sorts a list as DetectionList says.
void arrange(DetectionList& list, std::size_t imageCount);
/// Does that for both lists, and works out what follows from all records together.
void complete(DetectionSet& set);

} // namespace voxcaliper::detections
