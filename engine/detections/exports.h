#pragma once

#include "engine/data/table.h"
#include "engine/scoring/evaluate.h"

namespace voxcaliper {

/// Precision, recall and F1; and then COCO's twelve numbers.
Numbers numbersOf(const MatchCounts& counts);
Numbers numbersOf(const Quality& quality);

/// Of the format: .json, .csv, or none for YOLO's folder.
std::string keptEnding(const DetectionSet& set);
/// Throws Error unless the path suits that.
void checkKeptWritable(const std::filesystem::path& path, const DetectionSet& set);

/// In the format and the order that they came in, unchanged but for a score that soft suppression
/// has lowered.
void writeKept(const std::filesystem::path& path, const Selection& selection);

/// A row for all classes and one for each, with its thresholds and, given a truth, its metrics.
Table classTable(const Review& review);

/// A row for each image, the most errors first.
Table imageTable(const Review& review);

/// The precision at each recall, for all classes and for each. Throws Error without a truth.
Table curveTable(const Review& review);

/// Whether writing the kept detections there would replace what they come from.
bool replacesAnInput(const std::filesystem::path& path, const DetectionFiles& files);

} // namespace voxcaliper
