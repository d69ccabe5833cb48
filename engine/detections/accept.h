#pragma once

#include "engine/annotations/annotation.h"
#include "engine/detections/review.h"

namespace voxcaliper {

struct Accepted {
    Classes classes;
    Items items;
    Index added = 0;
};

/// The evaluator's items, with the kept detections as painted objects that can be corrected.
/// Images that have objects or are done are left alone. It may read images.
Accepted acceptDetections(Evaluator& evaluator);

} // namespace voxcaliper
