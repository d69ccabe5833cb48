#pragma once

#include "kernels/runtime/grid.h"

#include <algorithm>
#include <span>
#include <vector>

namespace voxcaliper {

void sortRising(std::span<std::uint32_t> keys);

/// The places of fewer than 2^32 numbers, from the lowest up. Equal ones keep their order.
std::vector<std::uint32_t> risingOrder(const std::vector<float>& numbers);
std::vector<std::uint32_t> risingOrder(const std::vector<double>& numbers);

/// Puts first the item at the first of `places`, and so on.
template <class T>
void reorder(std::span<T> items, const auto& places) {
    std::vector<T> sorted;
    sorted.reserve(items.size());
    for (const std::uint32_t place : places) {
        sorted.push_back(std::move(items[place]));
    }
    std::ranges::move(sorted, items.begin());
}

/// A stable sort by a float that is not NaN. It runs in vectors, several times as fast as one that
/// compares the items.
template <class T, class Number>
void sortByNumber(std::vector<T>& items, Number numberOf) {
    std::vector<float> numbers(items.size());
    std::ranges::transform(items, numbers.begin(), numberOf);
    reorder(std::span(items), risingOrder(numbers));
}

} // namespace voxcaliper
