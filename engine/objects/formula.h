#pragma once

#include "kernels/expression/expression.h"

namespace voxcaliper {

/// Of an expression such as "(a - b) / max(b, 1)". `variableNamed` gives the number of a name, or
/// of a text in square brackets, and throws Error where there is none. Throws Error, naming the
/// place, for a mistake.
kernels::Program compileFormula(std::string_view text,
                                const std::function<int(const std::string&)>& variableNamed);

} // namespace voxcaliper
