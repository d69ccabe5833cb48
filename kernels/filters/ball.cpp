#include "kernels/filters/ball.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/value_range.h"
#include <algorithm>

namespace voxcaliper::kernels {

VoxelBall ballOf(double radius, const Size3& size, const Vec3& spacing, int along) {
    const double reach = inclusive(radius);
    std::array<int, 3> most{};
    for (int axis = 0; axis < 3; ++axis) {
        if (size[axis] > 1 && reach / spacing[axis] >= mostBallReach + 1) {
            throw Error("The radius is over " + std::to_string(mostBallReach) +
                        " voxels. Use a smaller one, or check the image's calibration.");
        }
        most[axis] = size[axis] > 1 ? static_cast<int>(reach / spacing[axis]) : 0;
    }
    VoxelBall ball;
    for (int z = -most[2]; z <= most[2]; ++z) {
        for (int aside = -most[1 - along]; aside <= most[1 - along]; ++aside) {
            const double left = reach * reach - std::pow(z * spacing[2], 2) -
                                std::pow(aside * spacing[1 - along], 2);
            if (left >= 0) {
                const int half =
                    std::min(static_cast<int>(std::sqrt(left) / spacing[along]), most[along]);
                ball.lines.push_back({aside, z, half});
                ball.voxels += 2 * half + 1;
            }
        }
    }
    return ball;
}

VoxelBall boxAsLines(const Place& reach, int along) {
    if (std::ranges::max(reach) > mostBallReach) {
        throw Error("The window reaches over " + std::to_string(mostBallReach) +
                    " voxels to a side. Use a smaller one.");
    }
    VoxelBall box;
    for (int z = -reach[2]; z <= reach[2]; ++z) {
        for (int aside = -reach[1 - along]; aside <= reach[1 - along]; ++aside) {
            box.lines.push_back({aside, z, reach[along]});
            box.voxels += 2 * reach[along] + 1;
        }
    }
    return box;
}

} // namespace voxcaliper::kernels
