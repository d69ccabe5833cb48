#pragma once

#include "engine/graph/operation.h"

namespace voxcaliper {

/// A raw input as labels, with a notice of how it was read. Throws Error where that is not clear.
Image readLabels(Context& context, const std::string& port);

/// The raw input "labels", as a step that selects one label reads it.
Image labelsIn(const Context& context);

/// The voxels that are not zero in any layer.
Image maskOfAllLabels(const Device& device, const Image& labels);

/// Or names several, though they may be empty. One that does not is a mask.
bool holdsSeveralLabels(const Device& device, const Image& labels);

} // namespace voxcaliper
