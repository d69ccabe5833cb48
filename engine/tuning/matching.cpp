#include "engine/tuning/matching.h"

#include "engine/detections/shown.h"
#include "engine/objects/edits.h"

#include <numbers>

namespace voxcaliper {

namespace examples {
namespace {

/// Marks are drawn by hand, so they may be well off.
bool isSameObject(const Ball& mark, const Ball& found, double apart, double voxel) {
    if (mark.radius == 0) {
        return apart <= std::max(0.7 * found.radius, 3 * voxel);
    }
    return apart <= std::max(0.4 * mark.radius, 3 * voxel) &&
           std::abs(found.radius - mark.radius) <= std::max(0.3 * mark.radius, 3 * voxel);
}

struct Pair {
    double apart;
    std::size_t mark;
    std::size_t found;

    auto operator<=>(const Pair&) const = default;
};

/// Those in which either holds the other's centre, or nearly; the nearest first.
std::vector<Pair> touchingPairs(const std::vector<Ball>& marks, const Objects& found) {
    const double slack = 3 * found.grid.finestSpacing();
    std::vector<Pair> pairs;
    // Each pair is met from its larger side, so that one huge object does not widen every search.
    for (const bool fromMarks : {true, false}) {
        const std::vector<Ball>& larger = fromMarks ? marks : found.balls;
        const std::vector<Ball>& smaller = fromMarks ? found.balls : marks;
        std::vector<std::pair<double, std::size_t>> alongX(smaller.size());
        for (std::size_t i = 0; i < smaller.size(); ++i) {
            alongX[i] = {smaller[i].centre[0], i};
        }
        std::ranges::sort(alongX);
        for (std::size_t i = 0; i < larger.size(); ++i) {
            const Ball& own = larger[i];
            const double reach = std::max(own.radius, slack);
            const double half = reach / found.grid.spacing[0];
            for (auto next = std::ranges::lower_bound(alongX, std::pair(own.centre[0] - half, 0UL));
                 next != alongX.end() && next->first <= own.centre[0] + half; ++next) {
                const Ball& other = smaller[next->second];
                const double apart = found.distance(own.centre, other.centre);
                if (apart <= reach && other.radius <= own.radius) {
                    pairs.push_back(fromMarks ? Pair{apart, i, next->second}
                                              : Pair{apart, next->second, i});
                }
            }
        }
    }
    std::ranges::sort(pairs);
    return pairs;
}

/// In a volume a region reaches only as deep as its marks do.
std::vector<bool> inRegion(const Roi& region, const std::vector<Ball>& marks,
                           const Objects& found) {
    const auto depthOf = [&](const Ball& ball) { return ball.centre.at(region.axis); };
    const auto [front, back] = std::ranges::minmax(marks | std::views::transform(depthOf));
    std::vector<bool> isIn;
    for (const Ball& ball : found.balls) {
        const double reach = 0.5 * ball.radius / found.grid.spacing.at(region.axis);
        isIn.push_back(region.contains(ball.centre) && depthOf(ball) >= front - reach &&
                       depthOf(ball) <= back + reach);
    }
    return isIn;
}

} // namespace
} // namespace examples

MatchCounts matchExamples(const Examples& examples, const Objects& found) {
    using namespace examples;
    const std::vector<Ball> marks = examples.counted();
    if (marks.empty()) {
        return {};
    }
    std::vector<bool> isAlarm = examples.region ? inRegion(*examples.region, marks, found)
                                                : std::vector<bool>(found.balls.size());
    std::vector<bool> isHit(marks.size());
    std::vector<bool> isTaken(found.balls.size());
    std::vector<Ball> sized = marks; // A click is as large as its object.
    for (const auto& [apart, mark, ball] : touchingPairs(marks, found)) {
        if (!isHit[mark] && !isTaken[ball] &&
            isSameObject(marks[mark], found.balls[ball], apart, found.grid.finestSpacing())) {
            isHit[mark] = isTaken[ball] = true;
            sized[mark] = marks[mark].radius > 0 ? marks[mark] : found.balls[ball];
        }
    }
    for (const Pair& pair : touchingPairs(sized, found)) {
        isAlarm[pair.found] = !isTaken[pair.found];
    }
    const Index hits = std::ranges::count(isHit, true);
    return {hits, std::ranges::count(isAlarm, true), std::ssize(marks) - hits};
}

std::optional<Objects> objectsToMatch(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    const Ref objects = document.pipeline.lastOutput(Kind::Objects);
    if (objects.empty() && !document.pipeline.reviewsDetections()) {
        return std::nullopt;
    }
    Objects found{evaluator.allChannels(Ref(mainRole), document.currentItem).geometry};
    if (!objects.empty()) {
        const auto own = std::get<ObjectsPtr>(evaluator.value(objects, document.currentItem));
        for (const Ball& ball : own->balls) {
            found.balls.push_back(carriedOver(ball, own->grid, found.grid));
        }
        return found;
    }
    const Review review = evaluator.review();
    for (const ShownBox& box :
         boxesOver({review.selection}, document.item(), found.grid.size).boxes) {
        const Vec3 sides = box.high - box.low;
        const double filled = std::numbers::pi / (found.grid.isVolume() ? 6 : 4);
        found.balls.push_back(
            {(box.low + box.high) * 0.5,
             found.grid.equivalentDiameter(filled * std::abs(sides[0] * sides[1] * sides[2])) / 2});
    }
    return found;
}

} // namespace voxcaliper
