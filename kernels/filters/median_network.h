#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/pixels.h"
#include "kernels/runtime/place.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace voxcaliper::kernels::medians {

struct Exchange {
    std::uint16_t low;
    std::uint16_t high;
};

/// Batcher's merge exchange sort (Knuth 5.2.2 M), less what the middle value does not depend on.
constexpr std::vector<Exchange> networkFor(int count) {
    std::vector<Exchange> all;
    const auto top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)) / 2);
    for (int part = top; part > 0; part /= 2) {
        for (int range = top, wanted = 0, apart = part; apart > 0;
             apart = range - part, range /= 2, wanted = part) {
            for (int i = 0; i + apart < count; ++i) {
                if ((i & part) == wanted) {
                    all.push_back(
                        {static_cast<std::uint16_t>(i), static_cast<std::uint16_t>(i + apart)});
                }
            }
        }
    }
    std::vector<bool> matters(count);
    matters[count / 2] = true;
    std::vector<Exchange> needed;
    for (const Exchange& exchange : all | std::views::reverse) {
        if (matters[exchange.low] || matters[exchange.high]) {
            matters[exchange.low] = matters[exchange.high] = true;
            needed.push_back(exchange);
        }
    }
    return {needed.rbegin(), needed.rend()};
}

template <int Count>
constexpr auto fixedNetwork() {
    std::array<Exchange, networkFor(Count).size()> network{};
    std::ranges::copy(networkFor(Count), network.begin());
    return network;
}

/// NaN goes last, and the two zeros are one, so that any network gives the same bits.
HOST_DEVICE float orderable(float value) {
    const float last = std::numeric_limits<float>::infinity();
    return value < last ? value + 0.0F : last;
}

/// Whether `runInVectors` takes them.
bool suitVectors(PixelType type, const std::vector<Place>& steps);

/// On the CPU, in the input's own type.
void runInVectors(const Device& device, const Pixels& input, const Size3& size,
                  const std::vector<Place>& steps, void* output);

} // namespace voxcaliper::kernels::medians
