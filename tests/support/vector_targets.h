#pragma once

#include "kernels/runtime/device.h"

#include <hwy/targets.h>

namespace voxcaliper::testing {

/// Calls `check` once for a GPU, and for the CPU once with each kind of vector that it has.
template <class Check>
void withEachKindOfVector(const Device& device, const Check& check) {
    for (const auto target : {HWY_AVX3, HWY_AVX2, HWY_SSE2}) {
        if (device.isCuda() ? target == HWY_SSE2 : (hwy::SupportedTargets() & target) != 0) {
            hwy::SetSupportedTargetsForTest(target);
            check();
            hwy::SetSupportedTargetsForTest(0);
        }
    }
}

} // namespace voxcaliper::testing
