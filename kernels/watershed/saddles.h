#pragma once

#include "kernels/watershed/watershed.h"

namespace voxcaliper::kernels::watershed {

/// The highest place where two basins touch.
struct Saddle {
    float height;
    Label first;
    Label second;
};

struct HigherFirst {
    HOST_DEVICE bool operator()(const Saddle& a, const Saddle& b) const {
        if (a.height != b.height) {
            return a.height > b.height;
        }
        return a.first != b.first ? a.first < b.first : a.second < b.second;
    }
};

/// `peaks` are the basins' heights, and the saddles are sorted.
std::vector<Basin> rankPeaks(const std::vector<float>& peaks, const std::vector<Saddle>& saddles);

} // namespace voxcaliper::kernels::watershed
