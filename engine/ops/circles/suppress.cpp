#include "kernels/suppress/suppress.h"

#include "engine/graph/operation.h"
#include "engine/objects/like_edges.h"

namespace voxcaliper {

namespace {

const Param overlap{.key = "overlap",
                    .label = "Allowed overlap",
                    .help = "Another object may cover this fraction of a smaller one. Lower it if "
                            "objects are counted twice.",
                    .suggest = [](const Context&) { return Suggestion{0.6}; },
                    .limits = {0, 1}};

const Param concentric{
    .key = "concentric",
    .label = "Concentric rings",
    .kind = ParamKind::Flag,
    .help = "Counts rings with the same centre separately, such as both sides of a pipe's wall."};

const Param ringGap{.key = "ring-gap",
                    .label = "Gap between rings",
                    .help = "Two concentric rings count separately if the outer radius is larger "
                            "by this fraction. Raise it if a thick outline is counted twice.",
                    .suggest = [](const Context&) { return Suggestion{0.03, {0, 0.25}}; },
                    .limits = {0, 0.25},
                    .isAdvanced = true,
                    .formerDefaults = {{2, 0.25}}};

const Param prefer{
    .key = "prefer",
    .label = "Prefer",
    .kind = ParamKind::Choice,
    .help = "Chooses between two circles on one object. Larger keeps the outer one if it is clear, "
            "and treats similar objects alike; better keeps the higher score.",
    .initial = "larger",
    .choices = {"larger", "better"},
    .isAdvanced = true};

const Param minScore{.key = "score",
                     .label = "Minimum score",
                     .help = "Objects with a lower score are dropped before overlaps are compared. "
                             "Raise it to remove doubtful objects.",
                     .suggest = [](const Context&) { return Suggestion{0}; },
                     .limits = {0, 1},
                     .isAdvanced = true};

const Param maxCount{
    .key = "max",
    .label = "Maximum number",
    .help = "Keeps only this many objects, those with the highest scores. Set it to 0 to keep all.",
    .suggest = [](const Context&) { return Suggestion{0, {0, 1000}, 1}; },
    .limits = {0, kernels::maxShapes},
    .isAdvanced = true};

kernels::Survivors survivorsAmong(const RoundObjects& objects, const Context& context) {
    const bool prefersLarger = context.choice(prefer) == "larger";
    const double lowest = context.number(minScore);
    const Geometry& grid = objects.grid;
    const double voxel = grid.finestSpacing();
    std::vector<float> values;
    std::vector<float> ranks;
    values.reserve(4 * objects.balls.size());
    ranks.reserve(objects.balls.size());
    for (const Ball& ball : objects.balls) {
        for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
            values.push_back(static_cast<float>(ball.centre[axis] * grid.spacing[axis] / voxel));
        }
        values.push_back(static_cast<float>(ball.radius / voxel));
        const double score = ball.isManual() ? infinity : ball.score;
        const bool goesBySize = prefersLarger && ball.score >= kernels::clearCircleScore;
        ranks.push_back(score < lowest ? NAN
                        : goesBySize   ? 1 + values.back()
                                       : static_cast<float>(score));
    }
    const auto suppress = [&] {
        return kernels::suppressOnHost(
            context.device,
            {grid.isVolume() ? kernels::ShapeKind::Sphere : kernels::ShapeKind::Disc,
             std::ssize(ranks), values.data(), ranks.data()},
            {.maxOverlap = static_cast<float>(context.number(overlap)),
             .overlap = context.flag(concentric) ? kernels::Overlap::OfSmallerButRings
                                                 : kernels::Overlap::OfSmaller});
    };
    kernels::Survivors survivors = suppress();
    const auto changes = prefersLarger ? changesToLikeEdges(objects, survivors.suppressors)
                                       : std::vector<EdgeChange>();
    for (const auto& [kept, wanted] : changes) {
        std::swap(ranks[kept], ranks[wanted]);
    }
    return changes.empty() ? std::move(survivors) : suppress();
}

/// Takes back the rings that are closer than the quarter which suppression spares. They must be
/// very clear, and far enough apart not to be the two sides of a thin line.
void keepCloseRings(const RoundObjects& found, double gap, kernels::Survivors& survivors) {
    constexpr double leastScore = 0.9;
    const double widestLine = 2.75 * found.grid.finestSpacing();
    const auto areApart = [&](const Ball& a, const Ball& b) {
        const auto [inner, outer] = std::minmax(a.radius, b.radius);
        const double offCentre = found.grid.distance(a.centre, b.centre);
        return outer - inner > std::max({gap * inner, widestLine, offCentre}) &&
               offCentre < 0.2 * inner;
    };
    std::map<std::int32_t, std::vector<std::int32_t>> rivals;
    for (std::int32_t i = 0; i < std::ssize(found.balls); ++i) {
        if (survivors.suppressors[i] >= 0 && found.balls[i].score >= leastScore) {
            rivals[survivors.suppressors[i]].push_back(i);
        }
    }
    for (auto& [winner, others] : rivals) {
        std::ranges::stable_sort(others, std::greater(),
                                 [&](std::int32_t i) { return found.balls[i].radius; });
        std::vector<Ball> rings{found.balls[winner]};
        for (const std::int32_t i : others) {
            if (std::ranges::all_of(
                    rings, [&](const Ball& ring) { return areApart(ring, found.balls[i]); })) {
                rings.push_back(found.balls[i]);
                survivors.kept.push_back(i);
                survivors.suppressors[i] = -1;
            }
        }
    }
}

Values run(Context& context) {
    const auto given = roundObjectsOf(context.shapes("objects"));
    const RoundObjects& found = *given;
    kernels::Survivors survivors = survivorsAmong(found, context);
    if (context.flag(concentric)) {
        keepCloseRings(found, context.number(ringGap), survivors);
    }
    const auto& [kept, suppressors] = survivors;
    std::vector<bool> isKept(found.balls.size());
    for (const std::int32_t index : kept) {
        isKept[index] = true;
    }
    const auto most = static_cast<std::size_t>(std::ceil(context.number(maxCount)));
    RoundObjects result{found.grid,    {},          found.suppressed, found.leftOut,
                        found.regions, found.others};
    result.balls.reserve(kept.size());
    for (std::size_t i = 0; i < isKept.size() && (most == 0 || result.balls.size() < most); ++i) {
        if (isKept[i]) {
            result.balls.push_back(found.balls[i]);
        }
    }
    for (std::size_t i = 0; i < suppressors.size(); ++i) {
        if (suppressors[i] >= 0) {
            result.suppressed.emplace_back(found.balls[i]).suppressor =
                found.balls[suppressors[i]].detection;
        }
    }
    return {shapesOf(std::move(result))};
}

} // namespace

Operation suppressOperation() {
    return {.id = "suppress",
            .label = "Suppress overlaps",
            .help = "Keeps one object wherever several overlap too much.",
            .inputs = {{"objects", "Objects", Kind::Shapes}},
            .outputs = {{"objects", "Kept objects", Kind::Shapes}},
            .params = {overlap, concentric, ringGap, prefer, minScore, maxCount},
            .run = run};
}

} // namespace voxcaliper
