#pragma once

#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/ranked_bits.h"

namespace voxcaliper {

template <class Test>
__global__ void bitsWhereKernel(Index count, const Test test, std::uint32_t* words) {
    for (Index i = threadIndex(); i - i % warpLanes < count; i += threadTotal()) {
        const unsigned bits = __ballot_sync(wholeWarp, i < count && test(i) ? 1 : 0);
        if (i % warpLanes == 0) {
            words[i / warpLanes] = bits;
        }
    }
}

/// On the card: a bit for each i below `count`, which is set where the quick `test(i)` holds.
template <class Test>
RankedBits bitsWhere(const Device& device, const char* activity, Index count, const Test& test) {
    const Buffer words = device.allocate<std::uint32_t>(divideRoundingUp(count, warpLanes));
    launch(device, activity, {stridingBlocks(device, count)}, bitsWhereKernel<Test>, count, test,
           words.data<std::uint32_t>());
    return {device, words};
}

} // namespace voxcaliper
