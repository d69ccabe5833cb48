#include "kernels/histogram/tally.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels::tally {

namespace {

template <class T>
__global__ void tallyKernel(const T* values, Index count, TypedRange<T> range, Tally<T>* perBlock) {
    Tally<T> mine;
    auto add = [&](T value) { mine.add(value, range.contains(value)); };
    visitStriding(values, count, add);

    auto* tallies = sharedMemory<Tally<T>>();
    tallies[threadIdx.x] = mine;
    for (unsigned half = blockThreads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            tallies[threadIdx.x].add(tallies[threadIdx.x + half]);
        }
    }
    if (threadIdx.x == 0) {
        perBlock[blockIdx.x] = tallies[0];
    }
}

/// Each block counts in shared memory and adds its bins to the total once.
template <class T>
__global__ void countKernel(const T* values, Index count, Binning<T> binOf,
                            unsigned long long* totals) {
    auto* counts = sharedMemory<unsigned>();
    for (auto bin = static_cast<int>(threadIdx.x); bin <= binOf.bins; bin += blockThreads) {
        counts[bin] = 0;
    }
    __syncthreads();
    auto add = [&](T value) { atomicAdd(&counts[binOf(value)], 1U); };
    visitStriding(values, count, add);
    __syncthreads();
    for (auto bin = static_cast<int>(threadIdx.x); bin < binOf.bins; bin += blockThreads) {
        if (counts[bin] != 0) {
            atomicAdd(&totals[bin], counts[bin]);
        }
    }
}

} // namespace

Statistics statisticsOnCuda(const Device& device, const Pixels& pixels, const ValueRange& range) {
    return visitPixels(pixels, [&]<class T>(const T* values) {
        const Index blocks = stridingBlocks(device, pixels.count);
        const Buffer perBlock = device.zeroedBytes(blocks * Index{sizeof(Tally<T>)});
        launch(device, "taking statistics", {blocks, blockThreads, blockThreads * sizeof(Tally<T>)},
               tallyKernel<T>, values, pixels.count, TypedRange<T>(range),
               perBlock.data<Tally<T>>());
        Statistics total;
        for (const Tally<T>& tally : device.download<Tally<T>>(perBlock)) {
            total.add(tally.statistics());
        }
        return total;
    });
}

void countOnCuda(const Device& device, const Pixels& pixels, const ValueRange& range,
                 Histogram& histogram) {
    const Index bins = std::ssize(histogram.counts);
    const Buffer totals = device.zeroedBytes(bins * Index{sizeof(Index)});
    visitPixels(pixels, [&]<class T>(const T* values) {
        launch(device, "counting a histogram",
               {stridingBlocks(device, pixels.count), blockThreads,
                (bins + 1) * Index{sizeof(unsigned)}},
               countKernel<T>, values, pixels.count, Binning<T>(range, histogram),
               totals.data<unsigned long long>());
    });
    histogram.counts = device.download<Index>(totals);
}

} // namespace voxcaliper::kernels::tally
