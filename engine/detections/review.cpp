#include "engine/detections/review.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

std::string DetectionFiles::cacheKey() const {
    return fmt::format("{},{}", sample, opening);
}

Handle DetectionFiles::load(const Device& cpu, std::vector<std::string>& notices) const {
    const auto set = std::make_shared<const DetectionSet>(readDetections(*this, cpu));
    notices = set->notices;
    return {set, set->bytes};
}

DetectionSetPtr requireDetections(const Value& attached) {
    DetectionSetPtr set = heldIn<DetectionSet>(attached);
    if (!set) {
        throw Error("No detections are open; File > Open detections takes a detector's results.");
    }
    return set;
}

DetectionSetPtr detectionsOf(Evaluator& evaluator) {
    return requireDetections(
        evaluator.attached(DetectionFiles::attachedAs, evaluator.document().currentItem));
}

Review reviewOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    const Ref ref = reviewIn(document.pipeline);
    if (ref.empty()) {
        throw Error("No step works on detections; choose the task Detections.");
    }
    return *heldIn<Review>(evaluator.value(ref, document.currentItem));
}

} // namespace voxcaliper
