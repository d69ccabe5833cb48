#include "kernels/filters/line_filter.h"

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace line_filters {
namespace {

template <class T>
struct SumAlongLine {
    Pixels input;
    /// Whether the input is of type `T` too.
    bool hasOwnType;
    Lines lines;
    const double* taps;
    int reach;
    double sign;
    Border border;
    double outside;
    T* output;

    template <class ValueOff>
    HOST_DEVICE T sumOf(const ValueOff& valueOff) const {
        double sum = valueOff(0) * taps[0];
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
        for (int k = reach; k > 0; --k) {
            sum += (valueOff(-k) + sign * valueOff(k)) * taps[k];
        }
        return storedAs<T>(sum);
    }

    HOST_DEVICE void operator()(Index i) const {
        const Index position = i / lines.columns % lines.length;
        if (hasOwnType && position >= reach && position + reach < lines.length) {
            const T* own = static_cast<const T*>(input.data) + i;
            output[i] = sumOf(
                [&](Index offset) { return static_cast<double>(own[offset * lines.columns]); });
            return;
        }
        output[i] = sumOf([&](Index offset) {
            const Index at = foldedInto(lines.length, position + offset, border);
            return at < 0 ? outside : valueAt(input, i + (at - position) * lines.columns);
        });
    }
};

} // namespace
} // namespace line_filters

void filterLines(const Device& device, const Pixels& input, const Lines& lines,
                 const LineFilter& filter, PixelType type, void* output) {
    if (!device.isCuda()) {
        line_filters::runOnCpu(device, input, lines, filter, type, output);
        return;
    }
    const Buffer taps = device.upload(filter.taps);
    const int reach = static_cast<int>(filter.taps.size()) - 1;
    visitPixels(nullptr, type, [&]<class T>(const T*) {
        forEach(device, "filtering", input.count,
                line_filters::SumAlongLine<T>{input, input.type == type, lines, taps.data<double>(),
                                              reach, filter.isOdd ? -1.0 : 1.0, filter.border,
                                              filter.outside, static_cast<T*>(output)},
                Index{8} * (reach + 1));
    });
}

} // namespace voxcaliper::kernels
