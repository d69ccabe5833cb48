#pragma once

#include "engine/io/json.h"

namespace voxcaliper {

/// Every scalar stays text. Throws Error, with the bare cause, for what is not YAML or has over
/// 100,000 entries once its aliases are followed.
Json parseYaml(const std::string& text);

} // namespace voxcaliper
