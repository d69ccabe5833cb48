#include "kernels/runtime/order.h"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>

namespace voxcaliper {

std::vector<std::uint32_t> risingOrder(const std::vector<float>& numbers) {
    std::vector<std::uint64_t> keys(numbers.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const auto bits = std::bit_cast<std::uint32_t>(numbers[i] + 0.0F); // -0 is +0.
        keys[i] = std::uint64_t{bits >> 31 != 0 ? ~bits : bits | 1U << 31} << 32 | i;
    }
    hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
    return {keys.begin(), keys.end()};
}

} // namespace voxcaliper
