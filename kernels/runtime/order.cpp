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

std::vector<std::uint32_t> risingOrder(const std::vector<double>& numbers) {
    // Rounding keeps the order, so only numbers that round alike are left to compare.
    std::vector<float> rounded(numbers.size());
    std::ranges::transform(numbers, rounded.begin(), [](double number) {
        constexpr double most = std::numeric_limits<float>::max();
        return static_cast<float>(std::clamp(number, -most, most)) + 0.0F;
    });
    std::vector<std::uint32_t> order = risingOrder(rounded);
    const auto numberAt = [&](std::uint32_t place) { return numbers[place]; };
    for (auto first = order.begin(); first != order.end();) {
        const auto end = std::find_if(first + 1, order.end(), [&](std::uint32_t place) {
            return rounded[place] != rounded[*first];
        });
        if (!std::ranges::is_sorted(first, end, {}, numberAt)) {
            std::ranges::stable_sort(first, end, {}, numberAt);
        }
        first = end;
    }
    return order;
}

} // namespace voxcaliper
