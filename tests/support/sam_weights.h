#pragma once

#include "engine/models/sam.h"
#include "tests/support/testing.h"

namespace voxcaliper::testing {

/// Downloads them if need be. Returns why they cannot be had, or else nothing.
inline QString whyNoSamWeights() {
    return samWeights().isCached() ? "" : errorOf([] { samWeights().download({}); });
}

} // namespace voxcaliper::testing
