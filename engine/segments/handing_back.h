#pragma once

#include "engine/graph/evaluator.h"
#include "engine/io/dicom_segments.h"

/// What labels need in order to go back to the program that their image came from.
namespace voxcaliper {

/// Those of the current item's main image. Throws Error where that is no DICOM scan, or no longer
/// lies where its files say.
io::ScanFiles scanFilesOf(Evaluator& evaluator);

/// A source's or a step's labels, with overlapping segments whole and in layers.
Image wholeLabels(Evaluator& evaluator, const Ref& ref, const Device& device);

/// On the main image's voxels, which outlines are counted in.
Image onMainGrid(Evaluator& evaluator, const Image& labels, const Device& cpu);

/// Without the segments for which `isLeftOut` holds.
Image withoutSegments(const Image& labels, const std::function<bool(const Segment&)>& isLeftOut,
                      const Device& cpu);

} // namespace voxcaliper
