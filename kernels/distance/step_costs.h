#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace voxcaliper::kernels::distance {

/// Fits the z pass into 32 bits for spacings in no simple ratio. Its keys are
/// `scale * stored + weight * step^2`, so what a division by `scale` leaves over depends on the
/// step alone. A code is the quotient above the rank of that remainder, and codes compare as keys
/// do.
struct StepCosts {
    /// Codes stay below this.
    static constexpr std::uint32_t limit = 1U << 31;

    int rankBits;
    /// By step: what it adds to `stored << rankBits`.
    std::vector<std::uint32_t> codes;
    /// By rank.
    std::vector<std::int64_t> remainders;
};

/// For the steps below `length`. Nothing if keys up to `largestKey` have no codes.
std::optional<StepCosts> stepCostsFor(int length, std::int64_t weight, std::int64_t scale,
                                      std::int64_t largestKey);

} // namespace voxcaliper::kernels::distance
