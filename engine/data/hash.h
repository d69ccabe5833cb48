#pragma once

#include <string>

namespace voxcaliper {

/// In hexadecimal.
std::string sha256OfText(std::string_view text);

} // namespace voxcaliper
