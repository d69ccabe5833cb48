#pragma once

#include <string>
#include <vector>

namespace voxcaliper {

/// The finite numbers of a text that parts them by spaces, commas or semicolons. Throws Error,
/// naming the setting by `label`, for anything else.
std::vector<double> numbersIn(std::string_view text, std::string_view label);

} // namespace voxcaliper
