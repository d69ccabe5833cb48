#include "engine/detections/select.h"

#include "kernels/runtime/error.h"
#include "kernels/suppress/overlap.h"

namespace voxcaliper {

namespace {

using Corners = kernels::suppression::Box<3>;
using Places = std::vector<std::int32_t>;

Corners cornersOf(const DetectedBox& box) {
    Corners corners{};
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
        constexpr std::size_t mostForAllPairs = 20'000;
        gather(group);
        if (places_.size() >= fewestForAGrid && !filter_.usesMasks && filter_.softSigma == 0 &&
            std::ranges::all_of(places_, [&](std::int32_t place) {
                return limitsOf(place).maxOverlap == limitsOf(places_[0]).maxOverlap;
            })) {
            suppressOnAGrid();
        } else if (places_.size() > mostForAllPairs) {
            throw Error("Over 20,000 detections of one image compete, which is past the limit for "
                        "masks, soft suppression and differing overlaps; raise the lowest score.");
        } else if (filter_.softSigma > 0) {
            suppressSoftly();
        } else {
            suppressGreedily();
        }
    }

private:
    const DetectionLimits& limitsOf(std::int32_t place) const {
        return filter_.of(found_[place].category);
    }

    void gather(std::span<const Detection> group) {
        const DetectionSet& set = *selection_.set;
        places_.clear();
        corners_.clear();
        masks_.clear();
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
            corners_.push_back(cornersOf(own.box));
            if (filter_.usesMasks) {
                masks_.emplace_back(own, set.images[own.image]);
            }
        }
    }

    double overlapOf(std::size_t winner, std::size_t other) const {
        return filter_.usesMasks
                   ? masks_[winner].overlapWith(masks_[other])
                   : corners_[winner].overlapWith(corners_[other], kernels::Overlap::OfUnion);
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
        // All threads work on images at once, and would queue for the card.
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

    void suppressGreedily() {
        winners_.clear();
        for (std::size_t i = 0; i < places_.size(); ++i) {
            pace(i);
            // Boxes are compared in float32, as the kernel does.
            const double given = limitsOf(places_[i]).maxOverlap;
            const double limit = filter_.usesMasks ? given : static_cast<float>(given);
            const auto winner = limit >= 1 ? winners_.end()
                                           : std::ranges::find_if(winners_, [&](std::size_t other) {
                                                 return overlapOf(other, i) > limit;
                                             });
            const bool wins = winner == winners_.end();
            selection_.fates[places_[i]] = wins ? Selection::kept : places_[*winner];
            if (wins) {
                winners_.push_back(i);
            }
        }
    }

    void suppressSoftly() {
        std::vector<std::size_t>& waiting = winners_;
        waiting.resize(places_.size());
        std::iota(waiting.begin(), waiting.end(), 0);
        while (!waiting.empty()) {
            pace(waiting.size());
            const std::size_t best = std::ranges::min(waiting, [&](std::size_t a, std::size_t b) {
                return selection_.outranks(places_[a], places_[b]);
            });
            selection_.fates[places_[best]] = Selection::kept;
            std::erase_if(waiting, [&](std::size_t other) {
                const double overlap = other == best ? 0 : overlapOf(best, other);
                const std::int32_t place = places_[other];
                double& score = selection_.softScores[place];
                score *= overlap > 0 ? std::exp(-overlap * overlap / filter_.softSigma) : 1;
                const bool loses = score < limitsOf(place).minScore;
                selection_.fates[place] = loses ? places_[best] : selection_.fates[place];
                return loses || other == best;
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
    std::vector<Corners> corners_;
    std::vector<MaskOf> masks_;
    std::vector<std::size_t> winners_;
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

} // namespace

Selection selectDetections(DetectionSetPtr set, const DetectionFilter& filter,
                           const Device& device) {
    const DetectionList& found = set->found;
    if (filter.usesMasks && !found.hasMasks && !found.all.empty()) {
        throw Error("These detections have no masks; suppress them by their boxes.");
    }
    if (filter.softSigma > 0 && set->scores.low < 0) {
        throw Error("Soft suppression scales scores down, so it needs them from 0 up.");
    }
    Selection selection{std::move(set), filter, Places(found.all.size(), Selection::dropped)};
    if (filter.softSigma > 0) {
        selection.softScores.resize(found.all.size());
        std::ranges::transform(found.all, selection.softScores.begin(), &Detection::score);
    }
    selection.keptByImage.resize(selection.set->images.size());
    forEachImage(*selection.set, device, [&](std::size_t image, const Device& own) {
        Rivals rivals(selection, own);
        if (filter.isClassAgnostic) {
            rivals.resolve(found.of(image));
        }
        forEachClass(found.of(image), [&](std::span<const Detection> group) {
            if (!filter.isClassAgnostic) {
                rivals.resolve(group);
            }
            keepTheBest(selection, group, filter.of(group.front().category).most);
        });
        keepTheBest(selection, found.of(image), filter.all.most);
        selection.keptByImage[image] =
            std::count(selection.fates.begin() + found.starts[image],
                       selection.fates.begin() + found.starts[image + 1], Selection::kept);
    });
    for (const Places& ranking : selection.set->rankings) {
        selection.keptByClass.push_back(
            std::ranges::count_if(ranking, std::bind_front(&Selection::isKept, &selection)));
    }
    return selection;
}

} // namespace voxcaliper
