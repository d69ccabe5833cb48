#pragma once

#include "engine/graph/operation.h"

namespace voxcaliper {

/// Those of the editor, which works through this port.
std::vector<ToolSpec> segmentTools(const std::string& port);

} // namespace voxcaliper
