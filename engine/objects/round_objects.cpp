#include "engine/objects/round_objects.h"

#include "engine/data/grids.h"
#include <numbers>

namespace voxcaliper {

double RoundObjects::volumeOf(const Ball& ball) const {
    return std::numbers::pi * ball.radius * ball.radius *
           (grid.isVolume() ? 4 * ball.radius / 3 : 1);
}

std::optional<std::size_t> RoundObjects::find(const Ball& wanted) const {
    return cheapest(balls.size(), [&](std::size_t i) {
        return differenceOf(grid.distance(balls[i].centre, wanted.centre), balls[i].radius,
                            wanted.radius);
    });
}

std::optional<std::size_t> RoundObjects::findOtherEdge(const Ball& wanted) const {
    return cheapest(balls.size(), [&](std::size_t i) {
        const Ball& ball = balls[i];
        const auto [smaller, larger] = std::minmax(ball.radius, wanted.radius);
        const double apart = grid.distance(ball.centre, wanted.centre);
        // As in suppression, one that is over three times as wide is a container.
        const bool isEdge = apart < 0.4 * smaller && larger <= 3 * smaller &&
                            !areAlikeInSize(ball.radius, wanted.radius) && !ball.isManual();
        return isEdge ? std::optional(larger - smaller) : std::nullopt;
    });
}

Ball carriedOver(Ball ball, const Geometry& from, const Geometry& to) {
    ball.centre = carriedOver(ball.centre, from, to);
    ball.radius *= unitRatio(from, to);
    return ball;
}

} // namespace voxcaliper
