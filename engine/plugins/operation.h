#pragma once

#include "engine/graph/pipeline.h"
#include "engine/io/json.h"

namespace voxcaliper::plugins {

/// From a function's declaration, as the host gives it.
Operation operationOf(const Json& declaration);

/// One that holds a step's wiring and settings, and fails with this sentence. It has the outputs
/// that `wanted` names among its refs.
Operation standInFor(const std::string& id, const Step& step, const std::set<Ref>& wanted,
                     const std::string& sentence);

} // namespace voxcaliper::plugins
