#pragma once

#include "kernels/grow/cells.h"

namespace voxcaliper::kernels {

/// The bins of a table over the values of up to three channels.
struct ValueBins {
    Size3 size{1, 1, 1};
    std::array<float, 3> low{};
    std::array<float, 3> perUnit{};

    /// -1 for values outside it.
    HOST_DEVICE Index of(const float* values, Index apart, int channels) const {
        Voxel bin{};
        for (int channel = 0; channel < channels; ++channel) {
            const float at = (values[channel * apart] - low[channel]) * perUnit[channel];
            if (at < 0 || at >= static_cast<float>(size[channel])) {
                return -1;
            }
            bin[channel] = static_cast<Index>(at);
        }
        return linearIndex(size, bin);
    }
};

/// How typical each value is of one segment's seeds rather than of the others, from 0 to 255.
struct Likeness {
    ValueBins bins;
    std::vector<float> table;
};

/// `values` are the cells' on the host, and the seeds are indices of cells.
Likeness likenessOf(const Cells& cells, const std::vector<float>& values,
                    const std::vector<Index>& own, const std::vector<Index>& others);

/// The usual difference between neighbours there. It is never 0.
float roughnessAt(const Cells& cells, const std::vector<float>& values,
                  const std::vector<Index>& own, const std::vector<Index>& others);

} // namespace voxcaliper::kernels
