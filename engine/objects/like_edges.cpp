#include "engine/objects/like_edges.h"

#include <algorithm>
#include <map>

namespace voxcaliper {

namespace {

/// Of two radii, and of two ratios between radii.
constexpr double alikeWithin = 1.07;
/// Edges in up to this ratio are the sides of one wall. Beyond it, the inner one is a highlight or
/// a core, which no clear rim may give way to.
constexpr double thickestWall = 1.25;
/// Weaker fits have no say, so that a sensitivity above the default does not sway a family.
constexpr double leastScore = 0.5625;

struct TwoEdges {
    /// Of the outer radius to the inner.
    double ratio;
    double innerScore;
    double outerScore;
    bool isOuterKept;
    EdgeChange change;
};

/// For each kept ball, the best that it suppressed of another size around the same centre.
std::map<std::size_t, std::size_t> otherEdges(const RoundObjects& found,
                                              std::span<const std::int32_t> suppressors) {
    std::map<std::size_t, std::size_t> others;
    for (std::size_t i = 0; i < suppressors.size(); ++i) {
        if (suppressors[i] < 0) {
            continue;
        }
        const Ball& own = found.balls[i];
        const Ball& kept = found.balls[suppressors[i]];
        const auto [inner, outer] = std::minmax(own.radius, kept.radius);
        if (outer > alikeWithin * inner &&
            found.grid.distance(own.centre, kept.centre) < inner / 4 && own.score >= leastScore &&
            kept.score >= leastScore) {
            std::size_t& best = others.try_emplace(suppressors[i], i).first->second;
            best = own.score > found.balls[best].score ? i : best;
        }
    }
    return others;
}

/// Sums over like objects.
struct Family {
    double count = 0;
    double innerScore = 0;
    double outerScore = 0;
    double outerKept = 0;

    void add(const TwoEdges& member, double times) {
        count += times;
        innerScore += times * member.innerScore;
        outerScore += times * member.outerScore;
        outerKept += member.isOuterKept ? times : 0;
    }

    bool wantsOuter(const TwoEdges& member) const {
        return member.ratio > thickestWall
                   ? member.isOuterKept || outerKept >= count / 4
                   : outerScore >= std::min(innerScore, kernels::clearCircleScore * count);
    }
};

void addChanges(std::vector<TwoEdges>& objects, std::vector<EdgeChange>& changes) {
    std::ranges::stable_sort(objects, {}, &TwoEdges::ratio);
    auto first = objects.begin();
    auto end = objects.begin();
    Family family;
    for (const TwoEdges& own : objects) {
        for (; end != objects.end() && end->ratio < own.ratio * alikeWithin; ++end) {
            family.add(*end, 1);
        }
        for (; first->ratio * alikeWithin < own.ratio; ++first) {
            family.add(*first, -1);
        }
        if (family.count > 1 && family.wantsOuter(own) != own.isOuterKept) {
            changes.push_back(own.change);
        }
    }
}

} // namespace

std::vector<EdgeChange> changesToLikeEdges(const RoundObjects& found,
                                           std::span<const std::int32_t> suppressors) {
    std::map<std::pair<int, int>, std::vector<TwoEdges>> bySigns;
    for (const auto& [kept, other] : otherEdges(found, suppressors)) {
        const bool isOuterKept = found.balls[kept].radius > found.balls[other].radius;
        const Ball& inner = found.balls[isOuterKept ? other : kept];
        const Ball& outer = found.balls[isOuterKept ? kept : other];
        bySigns[{inner.sign, outer.sign}].push_back(
            {outer.radius / inner.radius, inner.score, outer.score, isOuterKept, {kept, other}});
    }
    std::vector<EdgeChange> changes;
    for (auto& [signs, objects] : bySigns) {
        addChanges(objects, changes);
    }
    return changes;
}

} // namespace voxcaliper
