#pragma once

#include "app/python/module/arrays.h"
#include "engine/graph/operation.h"

/// From Python's arguments to what an operation takes.
namespace voxcaliper::python {

/// Leaves out what is None, or is the default anyway. Throws TypeError or Error for the rest that
/// is not valid.
Settings settingsOf(const Operation& operation, const nb::dict& given);

/// From tuples of an action, its points as x, y and z, a radius, and the axis across its slice.
std::vector<Edit> editsOf(nb::handle given);

/// The arrays are channels of one size. Needs no GIL.
Image imageFor(const Port& port, const std::vector<Array>& channels, Geometry grid,
               Context& context);

} // namespace voxcaliper::python
