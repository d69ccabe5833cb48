#pragma once

#include "engine/scoring/evaluate.h"
#include "engine/tuning/examples.h"

namespace voxcaliper {

/// Each mark takes at most one object, the nearest pairs first. Other objects are false alarms in
/// the region, or without one only on a marked object, whose fragments they are. The examples
/// are in the voxels of `mainGrid`.
MatchCounts matchExamples(const Examples& examples, const ShapesPtr& shapes,
                          const Geometry& mainGrid);

/// The last objects or detections of the pipeline. Null where it finds none.
ShapesPtr objectsToMatch(Evaluator& evaluator);

} // namespace voxcaliper
