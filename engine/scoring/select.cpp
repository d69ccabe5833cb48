#include "engine/scoring/select.h"

#include "engine/scoring/box_tree.h"
#include "engine/scoring/overlap.h"
#include "kernels/runtime/error.h"
#include "kernels/suppress/overlap.h"

#include <atomic>
#include <queue>

namespace voxcaliper {

namespace {

using FloatBox = kernels::suppression::Box<3>;
using Places = std::vector<std::int32_t>;

FloatBox floatBoxOf(const DetectedBox& box) {
    FloatBox corners{};
    for (int axis = 0; axis < 3; ++axis) {
        corners.low[axis] = static_cast<float>(box.low[axis]);
        corners.high[axis] = static_cast<float>(box.low[axis] + box.size[axis]);
    }
    return corners;
}

/// Detections that may suppress each other, best first.
class Rivals {
public:
    Rivals(Selection& selection, const Device& device)
        : selection_(selection), filter_(selection.filter), found_(selection.set->found.all),
          device_(device) {}

    void resolve(std::span<const Detection> group) {
        constexpr std::size_t fewestForAGrid = 500;
        if (group.size() < 2 || (filter_.softSigma == 0 && !filter_.isClassAgnostic &&
                                 filter_.of(group.front().category).maxOverlap >= 1)) {
            keepAllThatScore(group);
            return;
        }
        gather(group);
        if (places_.size() >= fewestForAGrid && comparesUprightBoxes() && filter_.softSigma == 0 &&
            std::ranges::all_of(places_, [&](std::int32_t place) {
                return limitsOf(place).maxOverlap == limitsOf(places_[0]).maxOverlap;
            })) {
            suppressOnAGrid();
            return;
        }
        if (places_.size() <= few && comparesUprightBoxes() && filter_.softSigma == 0) {
            suppressAFew();
            return;
        }
        tree_.fill(places_.size(), std::bind_front(&Rivals::boundsOf, this));
        if (filter_.softSigma > 0) {
            suppressSoftly();
        } else {
            suppressGreedily();
        }
    }

private:
    static constexpr std::size_t few = 64;

    const DetectionLimits& limitsOf(std::int32_t place) const {
        return filter_.of(found_[place].category);
    }

    void keepAllThatScore(std::span<const Detection> group) {
        for (const Detection& own : group) {
            if (own.score >= filter_.of(own.category).minScore) {
                selection_.fates[selection_.set->found.placeOf(own)] = Selection::kept;
            }
        }
    }

    void gather(std::span<const Detection> group) {
        const DetectionSet& set = *selection_.set;
        places_.clear();
        corners_.clear();
        masks_.clear();
        places_.reserve(group.size());
        corners_.reserve(group.size());
        for (const Detection& own : group) {
            if (own.score >= filter_.of(own.category).minScore) {
                places_.push_back(set.found.placeOf(own));
            }
        }
        if (filter_.isClassAgnostic) {
            std::ranges::sort(places_, std::bind_front(&Selection::outranks, &selection_));
        }
        for (const std::int32_t place : places_) {
            const Detection& own = found_[place];
            corners_.push_back(floatBoxOf(own.box));
            if (filter_.usesMasks) {
                masks_.emplace_back(set.found, own, set.images[own.image]);
            }
        }
    }

    bool comparesUprightBoxes() const {
        return !filter_.usesMasks && !selection_.set->found.isOriented;
    }

    DetectedBox boundsOf(std::size_t i) const {
        return filter_.usesMasks ? masks_[i].bounds() : found_[places_[i]].box;
    }

    double overlapOf(std::size_t winner, std::size_t other) const {
        if (comparesUprightBoxes()) {
            return corners_[winner].overlapWith(corners_[other], kernels::Overlap::OfUnion);
        }
        const DetectionList& list = selection_.set->found;
        return filter_.usesMasks ? masks_[winner].overlapWith(masks_[other])
                                 : voxcaliper::overlapOf(list.cornersOf(found_[places_[winner]]),
                                                         list.cornersOf(found_[places_[other]]));
    }

    /// Keeps one, and calls `visit` for those near it that are still waiting.
    void keep(std::size_t winner, const auto& visit) {
        isWaiting_[winner] = 0;
        selection_.fates[places_[winner]] = Selection::kept;
        for (const std::size_t other : tree_.near([&] { return boundsOf(winner); })) {
            if (isWaiting_[other] != 0) {
                visit(other);
            }
        }
    }

    void suppress(std::size_t loser, std::size_t winner) {
        isWaiting_[loser] = 0;
        selection_.fates[places_[loser]] = places_[winner];
    }

    void suppressOnAGrid() {
        std::vector<float> ranks(places_.size());
        std::vector<float> values;
        const int axes = selection_.set->isVolume ? 3 : 2;
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            ranks[i] = -static_cast<float>(i); // float32 could round the scores to ties.
            values.insert(values.end(), corners_[i].low, corners_[i].low + axes);
            values.insert(values.end(), corners_[i].high, corners_[i].high + axes);
        }
        // All threads work on images at once, and would queue for the GPU.
        constexpr std::size_t fewestForACard = 2000;
        const Places suppressors =
            kernels::suppressOnHost(
                ranks.size() < fewestForACard ? device_.cpu() : device_,
                {axes == 3 ? kernels::ShapeKind::Box3D : kernels::ShapeKind::Box2D,
                 std::ssize(ranks), values.data(), ranks.data()},
                {static_cast<float>(limitsOf(places_[0]).maxOverlap)})
                .suppressors;
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            selection_.fates[places_[i]] =
                suppressors[i] < 0 ? Selection::kept : places_[suppressors[i]];
        }
    }

    /// The usual case. Whether two boxes meet cannot be predicted, so it has no branch on that.
    void suppressAFew() {
        auto& [waiting, volumes, limits] = aFew_;
        for (std::size_t i = 0; i < places_.size(); ++i) {
            const auto& [low, high] = corners_[i];
            const auto limit = static_cast<float>(limitsOf(places_[i]).maxOverlap);
            waiting[i] = static_cast<std::uint8_t>(i);
            volumes[i] = (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2]);
            limits[i] = limit < 1 ? limit : std::numeric_limits<float>::infinity();
        }
        for (std::size_t count = places_.size(); count > 0;) {
            const std::size_t best = waiting[0];
            const FloatBox box = corners_[best];
            selection_.fates[places_[best]] = Selection::kept;
            std::size_t left = 0;
            for (const std::uint8_t other : std::span(waiting).subspan(1, count - 1)) {
                float both = 1;
                for (int axis = 0; axis < 3; ++axis) {
                    both *= std::max(std::min(box.high[axis], corners_[other].high[axis]) -
                                         std::max(box.low[axis], corners_[other].low[axis]),
                                     0.0F);
                }
                const float overlap = both / (volumes[best] + volumes[other] - both);
                // One that goes on waiting is given another fate later.
                selection_.fates[places_[other]] = places_[best];
                waiting[left] = other;
                left += overlap > limits[other] ? 0 : 1;
            }
            count = left;
        }
    }

    void suppressGreedily() {
        isWaiting_.assign(places_.size(), 1);
        for (std::size_t i = 0; i < places_.size(); ++i) {
            pace(i);
            if (isWaiting_[i] == 0) {
                continue;
            }
            keep(i, [&](std::size_t other) {
                // Upright boxes are compared in float32, as the kernel does.
                const double given = limitsOf(places_[other]).maxOverlap;
                const double limit = comparesUprightBoxes() ? static_cast<float>(given) : given;
                if (limit < 1 && overlapOf(i, other) > limit) {
                    suppress(other, i);
                }
            });
        }
    }

    // Scores only fall, so an entry that is out of date can wait in the queue until its turn.
    void suppressSoftly() {
        using Entry = std::pair<double, std::size_t>;
        const auto isWeaker = [&](const Entry& own, const Entry& other) {
            return outranks(other.first, found_[places_[other.second]], own.first,
                            found_[places_[own.second]]);
        };
        std::priority_queue<Entry, std::vector<Entry>, decltype(isWeaker)> queue(isWeaker);
        std::vector<double>& scores = selection_.softScores;
        isWaiting_.assign(places_.size(), 1);
        for (std::size_t i = 0; i < places_.size(); ++i) {
            queue.emplace(scores[places_[i]], i);
        }
        for (std::size_t step = 0; !queue.empty(); pace(step++)) {
            const Entry entry = queue.top();
            const std::size_t best = entry.second;
            queue.pop();
            if (isWaiting_[best] == 0) {
                continue;
            }
            if (scores[places_[best]] < entry.first) {
                queue.emplace(scores[places_[best]], best);
                continue;
            }
            keep(best, [&](std::size_t other) {
                const double overlap = overlapOf(best, other);
                double& score = scores[places_[other]];
                score *= overlap > 0 ? std::exp(-overlap * overlap / filter_.softSigma) : 1;
                if (score < limitsOf(places_[other]).minScore) {
                    suppress(other, best);
                }
            });
        }
    }

    void pace(std::size_t step) const {
        if (step % 64 == 63) {
            device_.checkpoint(0);
        }
    }

    Selection& selection_;
    const DetectionFilter& filter_;
    const std::vector<Detection>& found_;
    const Device& device_;
    Places places_;
    std::vector<FloatBox> corners_;
    struct {
        std::array<std::uint8_t, few> waiting;
        std::array<float, few> volumes;
        std::array<float, few> limits;
    } aFew_{};
    std::vector<MaskOf> masks_;
    BoxTree tree_;
    /// Whether each one's fate is still open.
    std::vector<std::uint8_t> isWaiting_;
};

void keepTheBest(Selection& selection, std::span<const Detection> group, Index most) {
    if (std::ssize(group) <= most) {
        return;
    }
    Places places;
    for (const Detection& own : group) {
        if (const std::int32_t place = selection.set->found.placeOf(own); selection.isKept(place)) {
            places.push_back(place);
        }
    }
    const auto cut = places.begin() + std::min(most, std::ssize(places));
    std::ranges::nth_element(places, cut, std::bind_front(&Selection::outranks, &selection));
    std::for_each(cut, places.end(),
                  [&](std::int32_t place) { selection.fates[place] = Selection::dropped; });
}

void selectIn(std::span<const Detection> ofImage, Rivals& rivals, Selection& selection) {
    const DetectionFilter& filter = selection.filter;
    if (filter.isClassAgnostic) {
        rivals.resolve(ofImage);
    }
    forEachClass(ofImage, [&](std::span<const Detection> group) {
        if (!filter.isClassAgnostic) {
            rivals.resolve(group);
        }
        keepTheBest(selection, group, filter.of(group.front().category).most);
    });
    keepTheBest(selection, ofImage, filter.all.most);
}

} // namespace

Selection selectDetections(DetectionSetPtr set, const DetectionFilter& filter,
                           const Device& device) {
    const DetectionList& found = set->found;
    if (filter.usesMasks) {
        found.checkMasks("detections");
    }
    if (filter.usesMasks && !found.hasMasks && !found.isOriented && !found.all.empty()) {
        throw Error("These detections have no masks. Set Suppress by to box (--overlap).");
    }
    if (filter.softSigma > 0 && set->scores.low < 0) {
        throw Error(
            "Soft suppression cannot work with negative scores. Set Method to greedy (--method).");
    }
    Selection selection{std::move(set), filter, Places(found.all.size(), Selection::dropped)};
    if (filter.softSigma > 0) {
        selection.softScores.resize(found.all.size());
        std::ranges::transform(found.all, selection.softScores.begin(), &Detection::score);
    }
    selection.keptByImage.resize(selection.set->images.size());
    selection.keptByClass.resize(selection.set->rankings.size());
    inRunsOfImages(*selection.set, device,
                   [&](std::span<const std::size_t> images, const Device& own) {
                       Rivals rivals(selection, own);
                       // Counted apart, since threads would otherwise contend for the few classes.
                       std::vector<Index> byClass(selection.keptByClass.size());
                       for (const std::size_t image : images) {
                           selectIn(found.of(image), rivals, selection);
                           for (const Detection& each : found.of(image)) {
                               const Index kept = selection.isKept(found.placeOf(each)) ? 1 : 0;
                               selection.keptByImage[image] += kept;
                               byClass[each.category] += kept;
                           }
                       }
                       for (std::size_t i = 0; i < byClass.size(); ++i) {
                           std::atomic_ref(selection.keptByClass[i]) += byClass[i];
                       }
                   });
    return selection;
}

} // namespace voxcaliper
