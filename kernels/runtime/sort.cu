#include "kernels/runtime/sort.h"

#include "kernels/runtime/launch.cuh"

#include <cub/device/device_radix_sort.cuh>

#include <cmath>

namespace voxcaliper {

namespace {

struct Number {
    std::uint32_t* places;

    HOST_DEVICE void operator()(Index i) const { places[i] = static_cast<std::uint32_t>(i); }
};

constexpr int keysEachWarp = 4;

/// A warp counts the keys that go before each of its own. For a few, that is quicker than any pass.
__global__ void sortByCountingKernel(const std::uint32_t* keys, const std::uint32_t* carried,
                                     int count, std::uint32_t mask, std::uint32_t* sortedKeys,
                                     std::uint32_t* sortedPlaces) {
    const auto first = static_cast<int>(threadIndex() / warpLanes) * keysEachWarp;
    const auto lane = static_cast<int>(threadIdx.x % warpLanes);
    const auto withPlace = [&](int place) {
        return std::uint64_t{keys[place] & mask} << 32 | static_cast<unsigned>(place);
    };
    std::array<std::uint64_t, keysEachWarp> own{};
    std::array<int, keysEachWarp> before{};
    unrolled<keysEachWarp>([&](auto i) { own[i] = withPlace(min(first + i, count - 1)); });
#pragma unroll 8
    for (int other = lane; other < count; other += warpLanes) {
        const std::uint64_t key = withPlace(other);
        unrolled<keysEachWarp>([&](auto i) { before[i] += key < own[i] ? 1 : 0; });
    }
    unrolled<keysEachWarp>([&](auto i) {
        const int place = warpSum(before[i]);
        if (lane == 0 && first + i < count) {
            sortedKeys[place] = keys[first + i];
            sortedPlaces[place] = carried != nullptr ? carried[first + i] : first + i;
        }
    });
}

} // namespace

Sorted sortOnCard(const Device& device, const std::uint32_t* keys, Index count, int bits,
                  const std::uint32_t* carried) {
    // Counting grows with the square, and takes as long as the passes at about this many.
    const auto mostToCount =
        static_cast<Index>(1200 * std::sqrt(device.cudaContext().multiprocessors()));
    Sorted sorted{device.allocate<std::uint32_t>(count), device.allocate<std::uint32_t>(count)};
    if (count <= mostToCount) {
        launch(device, "sorting",
               {divideRoundingUp(count * warpLanes, keysEachWarp * blockThreads)},
               sortByCountingKernel, keys, carried, static_cast<int>(count),
               static_cast<std::uint32_t>((Index{1} << bits) - 1),
               sorted.sortedKeys.data<std::uint32_t>(), sorted.sortedPlaces.data<std::uint32_t>());
        return sorted;
    }
    Buffer places;
    if (carried == nullptr) {
        places = device.allocate<std::uint32_t>(count);
        forEach(device, "sorting", count, Number{places.data<std::uint32_t>()});
        carried = places.data<std::uint32_t>();
    }
    std::size_t scratchBytes = 0;
    const auto sort = [&](void* scratch) {
        checkCuda(cub::DeviceRadixSort::SortPairs(
                      scratch, scratchBytes, keys, sorted.sortedKeys.data<std::uint32_t>(), carried,
                      sorted.sortedPlaces.data<std::uint32_t>(), static_cast<int>(count), 0, bits,
                      device.cudaContext().stream()),
                  "sorting");
    };
    sort(nullptr); // Only asks how much scratch memory it needs.
    sort(device.allocateBytes(static_cast<Index>(scratchBytes)).data());
    return sorted;
}

} // namespace voxcaliper
