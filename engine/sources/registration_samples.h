#pragma once

#include "engine/sources/samples.h"

namespace voxcaliper {

/// The phantoms that show off registration.
std::vector<Sample> registrationSamples();

} // namespace voxcaliper
