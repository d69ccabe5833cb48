#pragma once

#include "engine/data/image.h"

namespace voxcaliper::io {

/// Names the labels that occur in the image, from the XML of a Caret extension, as TotalSegmentator
/// and Connectome Workbench write it. Other text, or another kind of image, changes nothing.
void applyLabelTable(const std::string& xml, Image& image);

} // namespace voxcaliper::io
