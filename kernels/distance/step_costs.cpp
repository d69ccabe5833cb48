#include "kernels/distance/step_costs.h"

#include <algorithm>
#include <bit>

namespace voxcaliper::kernels::distance {

std::optional<StepCosts> stepCostsFor(int length, std::int64_t weight, std::int64_t scale,
                                      std::int64_t largestKey) {
    std::vector<std::int64_t> remainders(length);
    for (int step = 0; step < length; ++step) {
        remainders[step] = weight * step * step % scale;
    }
    std::ranges::sort(remainders);
    remainders.erase(std::ranges::unique(remainders).begin(), remainders.end());
    const int rankBits = std::bit_width(remainders.size() - 1);
    if (largestKey / scale >= StepCosts::limit >> rankBits) {
        return std::nullopt;
    }
    std::vector<std::uint32_t> codes(length);
    for (int step = 0; step < length; ++step) {
        const std::int64_t cost = weight * step * step;
        const auto rank = std::ranges::lower_bound(remainders, cost % scale) - remainders.begin();
        codes[step] = static_cast<std::uint32_t>(cost / scale << rankBits | rank);
    }
    return StepCosts{rankBits, std::move(codes), std::move(remainders)};
}

} // namespace voxcaliper::kernels::distance
