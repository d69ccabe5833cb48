#include "kernels/circles/in_parts.h"

#include "kernels/gaussian/gaussian.h"

namespace voxcaliper::kernels::hough {

namespace {

/// How far beyond a rim's own reach its walks read, in voxels.
constexpr Index walkMargin = 5;

/// The box less a margin, and open where it meets the level's border.
Region regionOf(const VoxelBox& box, const Size3& size, const Size3& margin) {
    Region region;
    for (int axis = 0; axis < 3; ++axis) {
        if (box.low[axis] > 0) {
            region.low[axis] = static_cast<float>(box.low[axis] + margin[axis]);
        }
        if (box.end[axis] < size[axis]) {
            region.end[axis] = static_cast<float>(box.end[axis] - margin[axis]);
        }
    }
    return region;
}

} // namespace

std::vector<Band> LevelPart::bands() const {
    std::vector<Band> all = level.bands;
    for (Band& band : all) {
        for (int axis = 0; axis < 3; ++axis) {
            const auto cellsIn = [&](Index voxels) {
                return static_cast<int>(static_cast<double>(voxels) * band.cellsPerVoxel[axis]);
            };
            band.voxelsBefore[axis] = static_cast<int>(box.low[axis]);
            band.cellsBefore[axis] = cellsIn(box.low[axis]);
            band.grid.size[axis] -=
                band.cellsBefore[axis] + cellsIn(level.size[axis] - box.end[axis]);
        }
    }
    return all;
}

Region LevelPart::own() const {
    return regionOf(core, level.size, {});
}

Region LevelPart::known() const {
    Size3 margin = noiseHaloOf(level);
    for (Index& length : margin) {
        length += walkMargin;
    }
    return regionOf(box, level.size, margin);
}

Size3 noiseHaloOf(const Level& level) {
    Size3 halo{};
    for (int axis = 0; axis < 3; ++axis) {
        halo[axis] = std::lround(gaussianReach * level.sigma[axis]) + 1;
    }
    return halo;
}

Size3 fitHaloOf(const Level& level) {
    // A centre's cells take votes from 2.7 radii away. A fit grows to 2.3, looks a little beyond,
    // and has the rest to wander in.
    const float reach = 2.75F * level.bands.back().radius + 9;
    Size3 halo = noiseHaloOf(level);
    for (int axis = 0; axis < 3; ++axis) {
        halo[axis] += static_cast<Index>(std::ceil(reach / level.spacing[axis])) + walkMargin + 2;
    }
    return halo;
}

} // namespace voxcaliper::kernels::hough
