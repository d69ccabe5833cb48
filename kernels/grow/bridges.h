#pragma once

#include "kernels/grow/cells.h"

namespace voxcaliper::kernels {

/// What becomes of thin parts that lead to nothing wider.
enum class Tails { Kept, Trimmed };

/// Takes out of the mask what lies beyond passages of up to this width, as seen from the seeds.
/// With no width it chooses one from the region's own, and returns it. `seeds` gains that region's
/// centre.
double closeBridges(const Device& device, const Cells& cells, std::optional<double> bridge,
                    Tails tails, std::vector<Index>& seeds, std::uint8_t* mask);

} // namespace voxcaliper::kernels
