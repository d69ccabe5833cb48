#pragma once

#include "engine/tuning/examples.h"

namespace voxcaliper {

/// Each mark takes at most one object, the nearest pairs first. Other objects are false alarms in
/// the region, or without one only on a marked object.
MatchCounts matchExamples(const Examples& examples, const Objects& found);

/// The last objects or detections of the pipeline, in the main image's voxels. Nothing where it
/// finds none.
std::optional<Objects> objectsToMatch(Evaluator& evaluator);

} // namespace voxcaliper
