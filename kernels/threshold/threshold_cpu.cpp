#include "kernels/runtime/parallel.h"
#include "kernels/threshold/marking.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/threshold/threshold_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::threshold::HWY_NAMESPACE {
namespace {

// The compiler vectorises this once for each of Highway's targets.
template <class T>
void markValues(const T* HWY_RESTRICT values, Index count, const Mark<T> mark,
                std::uint8_t* HWY_RESTRICT mask) {
    for (Index i = 0; i < count; ++i) {
        mask[i] = mark(values[i]);
    }
}

void markPart(const Pixels& pixels, Index begin, Index end, const Marking& marking,
              std::uint8_t* mask) {
    visitPixels(pixels, [&]<class T>(const T* values) {
        markValues(values + begin, end - begin, Mark<T>(marking), mask + begin);
    });
}

} // namespace
} // namespace voxcaliper::kernels::threshold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::threshold {

HWY_EXPORT(markPart);

void markOnCpu(const Device& device, const Pixels& pixels, const Marking& marking,
               std::uint8_t* mask) {
    parallelFor(device, pixels.count, 1, [&](Index begin, Index end) {
        HWY_DYNAMIC_DISPATCH(markPart)(pixels, begin, end, marking, mask);
    });
}

} // namespace voxcaliper::kernels::threshold
#endif
