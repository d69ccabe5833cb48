#pragma once

#include "engine/objects/round_objects.h"

#include <span>

namespace voxcaliper {

/// An object's detection that was kept, and the one that should be, as places among the balls.
struct EdgeChange {
    std::size_t kept;
    std::size_t wanted;
};

/// Like objects with an inner and an outer edge, such as a plate's wells, score on both sides of
/// `kernels::clearCircleScore`, and would fall into two sizes. This judges each together with those
/// whose edges have the same polarities and about the same ratio. `suppressors` has, for each ball,
/// the place of the one that suppressed it, or -1.
std::vector<EdgeChange> changesToLikeEdges(const RoundObjects& found,
                                           std::span<const std::int32_t> suppressors);

} // namespace voxcaliper
