#pragma once

#include "engine/project/fields.h"

namespace voxcaliper::project_file {

/// Turns what a file of an older format holds into what the current one would.
void upgrade(StoredProject& project, int version);

} // namespace voxcaliper::project_file
