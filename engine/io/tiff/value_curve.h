#pragma once

#include "engine/data/image.h"

namespace voxcaliper::io {

/// What ImageJ's Calibrate command stores: a function from stored values to true ones.
struct ValueCurve {
    /// ImageJ's number for it; negative for none.
    int function = -1;
    std::array<double, 5> coefficients{};
    bool clipsAtZero = false;
    std::string unit;
};

/// Sets the image's values and their unit as ImageJ measures them. `isInverted` says that the
/// lowest value is shown white, which optical density depends on.
void applyValueCurve(Image& image, const ValueCurve& curve, bool isInverted);

} // namespace voxcaliper::io
