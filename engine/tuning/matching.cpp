#include "engine/tuning/matching.h"

#include "engine/detections/shown.h"

#include "engine/tuning/pieces.h"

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
std::vector<Pair> touchingPairs(const std::vector<Ball>& marks, const RoundObjects& found) {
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
                const double apart = found.grid.distance(own.centre, other.centre);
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
                           const RoundObjects& found, const Geometry& mainGrid) {
    const auto depthOf = [&](const Ball& ball) { return ball.centre.at(region.facing.axis); };
    const auto [front, back] = std::ranges::minmax(marks | std::views::transform(depthOf));
    std::vector<bool> isIn;
    for (const Ball& own : found.balls) {
        const Ball ball = carriedOver(own, found.grid, mainGrid);
        const double reach = 0.5 * ball.radius / mainGrid.spacing.at(region.facing.axis);
        isIn.push_back(region.contains(ball.centre) && depthOf(ball) >= front - reach &&
                       depthOf(ball) <= back + reach);
    }
    return isIn;
}

/// For each mark, the object that it takes. A click in a labelled object is for that one alone, and
/// an object that holds two clicks is neither's.
std::vector<std::optional<std::size_t>> matchesOf(const std::vector<Ball>& marks,
                                                  const RoundObjects& found, const Pieces& pieces) {
    std::vector<std::optional<std::size_t>> clicked;
    std::vector<int> clicks(found.balls.size());
    for (const Ball& mark : marks) {
        if (const auto own =
                clicked.emplace_back(mark.radius == 0 ? pieces.at(mark.centre) : std::nullopt)) {
            ++clicks[*own];
        }
    }
    std::vector<std::optional<std::size_t>> matches(marks.size());
    std::vector<bool> isTaken(found.balls.size());
    for (const auto& [apart, mark, ball] : touchingPairs(marks, found)) {
        if (!matches[mark] && !isTaken[ball] && clicked[mark].value_or(ball) == ball &&
            clicks[ball] < 2 &&
            isSameObject(marks[mark], found.balls[ball], apart, found.grid.finestSpacing())) {
            matches[mark] = ball;
            isTaken[ball] = true;
        }
    }
    return matches;
}

} // namespace
} // namespace examples

MatchCounts matchExamples(const Examples& examples, const ShapesPtr& shapes,
                          const Geometry& mainGrid) {
    using namespace examples;
    const auto balls = roundObjectsOf(shapes);
    const RoundObjects& found = *balls;
    std::vector<Ball> marks = examples.counted();
    if (marks.empty()) {
        return {};
    }
    std::vector<bool> isAlarm = examples.region ? inRegion(*examples.region, marks, found, mainGrid)
                                                : std::vector<bool>(found.balls.size());
    for (Ball& mark : marks) {
        mark = carriedOver(mark, mainGrid, found.grid);
    }
    const Pieces pieces(*shapes);
    const auto matches = matchesOf(marks, found, pieces);
    for (std::size_t i = 0; i < marks.size(); ++i) {
        if (const auto own = matches[i] ? matches[i] : pieces.at(marks[i].centre)) {
            isAlarm[*own] = true;
            for (const std::size_t sibling : pieces.siblingsOf(*own, marks[i].centre)) {
                isAlarm[sibling] = true;
            }
            // A click is as large as its object.
            marks[i] = marks[i].radius > 0 ? marks[i] : found.balls[*own];
        }
    }
    for (const Pair& pair : touchingPairs(marks, found)) {
        isAlarm[pair.found] = true;
    }
    Index hits = 0;
    for (const std::optional<std::size_t>& match : matches) {
        if (match) {
            isAlarm[*match] = false;
            ++hits;
        }
    }
    return {hits, std::ranges::count(isAlarm, true), std::ssize(marks) - hits};
}

ShapesPtr objectsToMatch(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    if (const Ref objects = document.pipeline.lastOutput(Kind::Shapes); !objects.empty()) {
        return std::get<ShapesPtr>(evaluator.value(objects, document.currentItem));
    }
    if (reviewIn(document.pipeline).empty()) {
        return nullptr;
    }
    const Geometry grid = evaluator.allChannels(Ref(mainRole), document.currentItem).geometry;
    std::vector<std::string> notices;
    return std::make_shared<const Shapes>(
        shapesOver({reviewOf(evaluator).selection}, document.item(), grid, notices));
}

} // namespace voxcaliper
