#pragma once

#include "engine/graph/evaluator.h"
#include "engine/scoring/evaluate.h"

/// Detections in a document, and what its steps make of them.
namespace voxcaliper {

/// That of the ports which hand on a Review.
constexpr const char* reviewType = "review";

/// Of a document's detection files when they were last read; empty before.
struct DetectionDigests {
    static constexpr const char* attachedAs = "detection digests";

    std::string results;
    std::string truth;

    bool operator==(const DetectionDigests&) const = default;
};

/// Which of the detections' images an item is.
struct DetectedImageId {
    static constexpr const char* attachedAs = "image id";

    /// A JSON text.
    std::string id;

    bool operator==(const DetectedImageId&) const = default;
};

/// The last step's; empty where no step works on detections.
inline Ref reviewIn(const Pipeline& pipeline) {
    return pipeline.lastOutput(Kind::Handle, reviewType);
}

/// Of what a port has been given. Throws Error where the document has none.
DetectionSetPtr requireDetections(const Value& attached);

/// Throws Error where the document has none, or they cannot be read.
DetectionSetPtr detectionsOf(Evaluator& evaluator);

/// What the last step on them gives. Throws Error where there is none.
Review reviewOf(Evaluator& evaluator);

} // namespace voxcaliper
