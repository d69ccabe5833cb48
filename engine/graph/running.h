#pragma once

#include "engine/graph/operation.h"

namespace voxcaliper {

/// Fills the context's parameters from the settings and the inputs. Without `wantsSliders`, nothing
/// is suggested for a typed value.
void resolveParams(const Operation& operation, const Settings& settings, Context& context,
                   bool wantsSliders);

/// Runs an operation on the context's inputs, with no document and no cache. Each image must be in
/// the form that its port takes, and the settings must be valid.
Values runAlone(const Operation& operation, const Settings& settings, Context& context);

} // namespace voxcaliper
