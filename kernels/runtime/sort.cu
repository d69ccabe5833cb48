#include "kernels/runtime/sort.h"

#include "kernels/runtime/launch.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace voxcaliper {

namespace {

struct Number {
    std::uint32_t* places;

    HOST_DEVICE void operator()(Index i) const { places[i] = static_cast<std::uint32_t>(i); }
};

} // namespace

Sorted sortOnCard(const Device& device, const std::uint32_t* keys, Index count, int bits) {
    const Buffer places = device.allocate<std::uint32_t>(count);
    forEach(device, "sorting", count, Number{places.data<std::uint32_t>()});
    Sorted sorted{device.allocate<std::uint32_t>(count), device.allocate<std::uint32_t>(count)};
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
