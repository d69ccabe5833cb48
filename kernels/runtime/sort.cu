#include "kernels/runtime/sort.h"

#include "kernels/runtime/launch.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace voxcaliper {

namespace {

struct Number {
    std::uint32_t* places;

    HOST_DEVICE void operator()(Index i) const { places[i] = static_cast<std::uint32_t>(i); }
};

/// A warp counts the keys that go before one. For a few, that is quicker than any pass.
__global__ void sortByCountingKernel(const std::uint32_t* keys, int count, std::uint32_t mask,
                                     std::uint32_t* sortedKeys, std::uint32_t* sortedPlaces) {
    const auto place = static_cast<int>(threadIndex() / warpLanes);
    if (place >= count) {
        return;
    }
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
    const std::uint32_t own = keys[place] & mask;
    int before = 0;
#pragma unroll 8
    for (int other = lane; other < count; other += warpLanes) {
        const std::uint32_t key = keys[other] & mask;
        before += key < own || (key == own && other < place) ? 1 : 0;
    }
    before = warpSum(before);
    if (lane == 0) {
        sortedKeys[before] = keys[place];
        sortedPlaces[before] = place;
    }
}

} // namespace

Sorted sortOnCard(const Device& device, const std::uint32_t* keys, Index count, int bits) {
    constexpr Index mostToCount = 2500;
    Sorted sorted{device.allocate<std::uint32_t>(count), device.allocate<std::uint32_t>(count)};
    if (count <= mostToCount) {
        launch(device, "sorting", {divideRoundingUp(count * warpLanes, blockThreads)},
               sortByCountingKernel, keys, static_cast<int>(count),
               static_cast<std::uint32_t>((Index{1} << bits) - 1),
               sorted.sortedKeys.data<std::uint32_t>(), sorted.sortedPlaces.data<std::uint32_t>());
        return sorted;
    }
    const Buffer places = device.allocate<std::uint32_t>(count);
    forEach(device, "sorting", count, Number{places.data<std::uint32_t>()});
    std::size_t scratchBytes = 0;
    const auto sort = [&](void* scratch) {
        checkCuda(cub::DeviceRadixSort::SortPairs(
                      scratch, scratchBytes, keys, sorted.sortedKeys.data<std::uint32_t>(),
                      places.data<std::uint32_t>(), sorted.sortedPlaces.data<std::uint32_t>(),
                      static_cast<int>(count), 0, bits, device.cudaContext().stream()),
                  "sorting");
    };
    sort(nullptr); // Only asks how much scratch memory it needs.
    sort(device.allocateBytes(static_cast<Index>(scratchBytes)).data());
    return sorted;
}

} // namespace voxcaliper
