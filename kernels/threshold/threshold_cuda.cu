#include "kernels/runtime/launch.cuh"
#include "kernels/threshold/marking.h"

namespace voxcaliper::kernels::threshold {

namespace {

template <class T>
__global__ void markKernel(const T* values, Index count, Mark<T> mark, std::uint8_t* mask) {
    constexpr int width = Pack<T>::count;
    using Marks = Pack<std::uint8_t, width>;
    const Index packs = count / width;
#pragma unroll 4
    for (Index i = threadIndex(); i < packs; i += threadTotal()) {
        const Pack<T> pack = reinterpret_cast<const Pack<T>*>(values)[i];
        Marks marks;
#pragma unroll
        for (int lane = 0; lane < width; ++lane) {
            marks.values[lane] = mark(pack.values[lane]);
        }
        reinterpret_cast<Marks*>(mask)[i] = marks;
    }
    if (const Index i = packs * width + threadIndex(); i < count) {
        mask[i] = mark(values[i]);
    }
}

} // namespace

void markOnCuda(const Device& device, const Pixels& pixels, const Marking& marking,
                std::uint8_t* mask) {
    visitPixels(pixels, [&]<class T>(const T* values) {
        launch(device, "making a mask", {stridingBlocks(device, pixels.count)}, markKernel<T>,
               values, pixels.count, Mark<T>(marking), mask);
    });
}

} // namespace voxcaliper::kernels::threshold
