#pragma once

#include "engine/graph/registry.h"

namespace voxcaliper {

/// The program's, which starts with every built-in operation.
Registry& registry();

/// Throws Error for an unknown id.
inline const Operation& operationNamed(std::string_view id) {
    return registry().named(id);
}

} // namespace voxcaliper
