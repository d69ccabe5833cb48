#pragma once

#include "kernels/labels/measure.h"

namespace voxcaliper::kernels {

/// Each label's finite values as float32, in order.
class RankedValues {
public:
    /// The spreads are those of the same arguments.
    RankedValues(const Device& device, const LabelMap& map, const Pixels& pixels,
                 const std::vector<Spread>& spreads, bool skipsZeros = false);

    /// For each label from 0 on: linear between the ranks, and NaN where it has no values.
    std::vector<double> quantiles(double share) const;
    /// Rising within each label, and one label after another.
    std::vector<float> all() const;
    /// Where each label begins there, and the last one ends.
    const std::vector<Index>& starts() const { return starts_; }

private:
    Device device_;
    std::vector<Index> starts_;
    Buffer keys_;
};

} // namespace voxcaliper::kernels
