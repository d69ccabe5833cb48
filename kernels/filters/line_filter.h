#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"

namespace voxcaliper::kernels {

/// What lies beyond the ends of a line a b c d.
enum class Border {
    /// b a | a b c d | d c
    Reflect,
    /// c b | a b c d | c b
    Mirror,
    Nearest,
    Wrap,
    Constant
};

struct LineFilter {
    /// The centre's weight, and then those of the values before it, going outwards.
    std::vector<double> taps;
    /// Whether the values after the centre have the opposite weights, and not the same.
    bool isOdd = false;
    Border border = Border::Reflect;
    double outside = 0;
};

/// Sums in doubles from the outermost pair inwards, and drops the fraction for an integer type, so
/// that both back ends give SciPy's bits.
void filterLines(const Device& device, const Pixels& input, const Lines& lines,
                 const LineFilter& filter, PixelType type, void* output);

namespace line_filters {

/// The position in the line that stands for this one, or -1 for the constant.
HOST_DEVICE Index foldedInto(Index length, Index at, Border border) {
    if (at >= 0 && at < length) {
        return at;
    }
    if (border == Border::Constant) {
        return -1;
    }
    if (border == Border::Nearest || length == 1) {
        return at < 0 ? 0 : length - 1;
    }
    const Index period =
        border == Border::Wrap ? length : 2 * length - (border == Border::Mirror ? 2 : 0);
    const Index own = (at % period + period) % period;
    return own < length ? own : period - own - (border == Border::Reflect ? 1 : 0);
}

/// An integer that is out of range wraps around.
template <class T>
HOST_DEVICE T storedAs(double value) {
    if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(value);
    } else {
        return static_cast<T>(value > -0x1p62 && value < 0x1p62 ? static_cast<Index>(value) : 0);
    }
}

void runOnCpu(const Device& device, const Pixels& input, const Lines& lines,
              const LineFilter& filter, PixelType type, void* output);

} // namespace line_filters

} // namespace voxcaliper::kernels
