#pragma once

#include "kernels/masks/runs.h"

#include <map>

namespace voxcaliper {

/// The pixels of each label but 0, in a picture that `labelAt(x, y)` gives.
template <class LabelAt>
std::map<Index, kernels::Runs> runsByLabel(Index width, Index height, const LabelAt& labelAt) {
    std::map<Index, kernels::Runs> all;
    for (Index x = 0; x < width; ++x) {
        Index label = 0;
        for (Index y = 0, top = 0; y <= height; ++y) {
            const Index here = y < height ? static_cast<Index>(labelAt(x, y)) : 0;
            if (here != label && label != 0) {
                kernels::appendRun(all[label], x * height + top, x * height + y);
            }
            top = here != label ? y : top;
            label = here;
        }
    }
    return all;
}

} // namespace voxcaliper
