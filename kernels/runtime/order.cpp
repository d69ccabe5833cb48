#include "kernels/runtime/order.h"

#include "kernels/runtime/bits.h"

#include <hwy/contrib/sort/vqsort.h>

namespace voxcaliper {

void sortRising(std::span<std::uint32_t> keys) {
    hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
}

std::vector<std::uint32_t> risingOrder(const std::vector<float>& numbers) {
    std::vector<std::uint64_t> keys(numbers.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        keys[i] = std::uint64_t{~fallingKey(numbers[i])} << 32 | i;
    }
    hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
    return {keys.begin(), keys.end()};
}

} // namespace voxcaliper
