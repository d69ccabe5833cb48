#pragma once

#include "engine/data/image.h"

namespace voxcaliper::testing {

/// Prepares ITK's Maurer filter for a mask. Each call of the result runs it on `threads` threads
/// and returns its output, which stays valid until the next.
std::function<const float*()> maurerFilterFor(const Image& mask, int threads);

} // namespace voxcaliper::testing
