#include "engine/graph/cropping.h"

#include "engine/data/tiles.h"
#include "engine/graph/placing.h"

#include <fmt/format.h>

namespace voxcaliper {

void cropAround(Pipeline& pipeline, const Operation& crop, const Size3& size, const Voxel& middle) {
    constexpr Index quickVoxels = Index{1} << 25;
    constexpr Index mostBytesEach = 200;
    Size3 kept = size;
    while (voxelCount(kept) > quickVoxels || !fitsInMemory(kept, mostBytesEach)) {
        Index& longest = *std::ranges::max_element(kept);
        longest = longest * 3 / 4;
    }
    const std::string id = insertStep(pipeline, crop);
    moveStep(pipeline, id, 0);
    for (int axis = 0; axis < 3; ++axis) {
        const Index first =
            std::clamp(middle[axis] - kept[axis] / 2, Index{0}, size[axis] - kept[axis]);
        pipeline.set(id, fmt::format("first-{}", "xyz"[axis]), static_cast<double>(first));
        pipeline.set(id, fmt::format("last-{}", "xyz"[axis]),
                     static_cast<double>(first + kept[axis] - 1));
    }
}

} // namespace voxcaliper
