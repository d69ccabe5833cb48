#include "engine/objects/objects.h"

#include <numbers>

namespace voxcaliper {

namespace {

/// The place of the ball with the lowest finite cost.
std::optional<std::size_t> cheapest(const std::vector<Ball>& balls, const auto& costOf) {
    std::optional<std::size_t> best;
    double lowest = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < balls.size(); ++i) {
        if (const std::optional<double> cost = costOf(balls[i]); cost && *cost < lowest) {
            lowest = *cost;
            best = i;
        }
    }
    return best;
}

bool areAlikeInSize(const Ball& a, const Ball& b) {
    return std::abs(a.radius - b.radius) < 0.2 * std::max(a.radius, b.radius);
}

} // namespace

double Objects::distance(const Vec3& fromVoxel, const Vec3& toVoxel) const {
    const Vec3 steps = toVoxel - fromVoxel;
    const Vec3 apart{steps[0] * grid.spacing[0], steps[1] * grid.spacing[1],
                     steps[2] * grid.spacing[2]};
    return std::sqrt(dot(apart, apart));
}

double Objects::volumeOf(const Ball& ball) const {
    return std::numbers::pi * ball.radius * ball.radius *
           (grid.isVolume() ? 4 * ball.radius / 3 : 1);
}

std::optional<std::size_t> Objects::find(const Ball& wanted) const {
    return cheapest(balls, [&](const Ball& ball) {
        const double apart = distance(ball.centre, wanted.centre);
        return apart < 0.4 * std::max(ball.radius, wanted.radius) && areAlikeInSize(ball, wanted)
                   ? std::optional(apart + std::abs(ball.radius - wanted.radius))
                   : std::nullopt;
    });
}

std::optional<std::size_t> Objects::findOtherEdge(const Ball& wanted) const {
    return cheapest(balls, [&](const Ball& ball) {
        const auto [smaller, larger] = std::minmax(ball.radius, wanted.radius);
        const double apart = distance(ball.centre, wanted.centre);
        // As in suppression, one that is over three times as wide is a container.
        const bool isEdge = apart < 0.4 * smaller && larger <= 3 * smaller &&
                            !areAlikeInSize(ball, wanted) && !ball.isManual();
        return isEdge ? std::optional(larger - smaller) : std::nullopt;
    });
}

std::optional<std::size_t> Objects::at(const Vec3& voxel, double slack) const {
    if (measured && measured->labels) {
        const std::optional<Voxel> own = grid.voxelAt(grid.positionOf(voxel));
        const double label = own ? measured->labels->valueAt(linearIndex(grid.size, *own)) : 0;
        return cheapest(balls, [&](const Ball& ball) {
            return valueOf(ball, measured->columns.front()) == label ? std::optional(0.0)
                                                                     : std::nullopt;
        });
    }
    return cheapest(balls, [&](const Ball& ball) {
        const double beyond = distance(ball.centre, voxel) - ball.radius;
        // What holds the point goes before a neighbour whose rim is only near.
        const double cost = beyond > 0 ? 2 * ball.radius + beyond : -beyond;
        return beyond <= slack ? std::optional(cost) : std::nullopt;
    });
}

} // namespace voxcaliper
