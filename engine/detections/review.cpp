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
        throw Error(
            "No detections are open. Open a detector's results with File > Open detections.");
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
        throw Error("None of the steps works on detections. Choose the Detections task.");
    }
    return *heldIn<Review>(evaluator.value(ref, document.currentItem));
}

} // namespace voxcaliper
