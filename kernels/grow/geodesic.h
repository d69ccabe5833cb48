#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

/// The cheapest paths to a cell over faces, from three kinds of seed.
struct alignas(16) Reach {
    static constexpr std::uint32_t unreached = 1U << 30;

    /// From the segment's seeds and from those of others, both cheap where cells are like it.
    std::uint32_t own = unreached;
    std::uint32_t rival = unreached;
    /// From all but its own seeds, cheap where cells are unlike it.
    std::uint32_t background = unreached;
    /// From 0 to 255.
    std::int32_t likeness = 0;
};

struct StepCosts {
    std::uint32_t inside;
    std::uint32_t outside;
};

/// Between two neighbours. `length` is in sixteenths of the finest spacing. A change of likeness is
/// an edge, which is dear to cross for all.
HOST_DEVICE StepCosts stepCosts(int from, int to, int length) {
    const int edge = 16 * 8 * (from > to ? from - to : to - from);
    const int likeness = (from + to) / 2;
    return {static_cast<std::uint32_t>(edge + length * (15 + 255 - likeness)),
            static_cast<std::uint32_t>(edge + length * (20 + likeness))};
}

/// Lowers each cost to that of the cheapest path from a cell with 0, by sweeps to and fro along
/// each axis. It stops after `mostRounds` of those, which only paths with more turns than that
/// notice.
void spreadReach(const Device& device, Reach* cells, const Size3& size, const Vec3& spacing,
                 int mostRounds);

} // namespace voxcaliper::kernels
