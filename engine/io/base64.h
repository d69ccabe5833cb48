#pragma once

#include <string>

namespace voxcaliper::io {

std::string toBase64(std::string_view bytes);

/// Empty for text that is not base 64.
std::string fromBase64(std::string_view text);

} // namespace voxcaliper::io
