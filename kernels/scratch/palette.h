#pragma once

#include "kernels/runtime/grid.h"

#include <cstdint>
#include <span>
#include <vector>

/// A distance or thickness map has few distinct values in any block. They are then stored once, as
/// its palette, followed by a 16-bit place in that for each value. That halves what the disk holds.
namespace voxcaliper::kernels::palette {

/// In place. Returns the bytes that they now take, which are fewer only if they have a palette.
Index shrink(std::span<std::uint32_t> values);

/// The palette of `count` values that `shrink` has stored, or else the values themselves.
std::span<const std::uint32_t> entriesOf(std::span<const char> stored, Index count);

/// The values that were stored, either where they lie or in `room`.
const std::uint32_t* expand(std::span<const char> stored, Index count,
                            std::vector<std::uint32_t>& room);

} // namespace voxcaliper::kernels::palette
