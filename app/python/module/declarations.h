#pragma once

#include "app/python/module/queue.h"
#include "engine/graph/operation.h"

namespace voxcaliper::python {

/// All that generate.py needs to write the operation's function.
nb::dict declarationOf(const Operation& operation);

} // namespace voxcaliper::python
