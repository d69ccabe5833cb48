#pragma once

#include "engine/graph/operation.h"

namespace voxcaliper::plugins {

/// Has Python run the operation's function. Throws Error with a sentence, and under it the
/// traceback.
Values callFunction(const Operation& operation, Context& context);

} // namespace voxcaliper::plugins
