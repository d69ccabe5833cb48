#pragma once

#include "engine/annotations/dataset.h"
#include "engine/graph/evaluator.h"

/// From a document's items to files of annotations. Both may read images.
namespace voxcaliper {

/// The items that have objects, are done, or came from a file of annotations. Nobody has looked at
/// the others, so they are no background.
Dataset datasetOf(Evaluator& evaluator);

enum class LabelFiles { ByObject, ByClass, Segmentations };

/// A file for each image that has objects or is done: PNG for pictures and NIfTI for volumes, or
/// .seg.nrrd. Returns notices of what is lost. Throws Error rather than replace a source.
std::vector<std::string> writeLabelImages(const std::filesystem::path& folder, Evaluator& evaluator,
                                          LabelFiles kind, const Device& cpu);

} // namespace voxcaliper
