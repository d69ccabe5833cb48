#pragma once

#include "engine/operation.h"

namespace voxcaliper {

/// Every operation, in the order of the Add step menu.
const std::vector<Operation>& catalog();

/// Throws Error for an unknown id.
const Operation& operationNamed(std::string_view id);

} // namespace voxcaliper
