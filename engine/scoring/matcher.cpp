#include "engine/scoring/matcher.h"

#include "engine/scoring/box_tree.h"
#include "engine/scoring/overlap.h"

#include <atomic>

namespace voxcaliper::matching {

namespace {

/// The very doubles of numpy.linspace, since an overlap may equal one.
constexpr std::array<double, apLevels> apOverlaps = [] {
    std::array<double, apLevels> overlaps{};
    for (int i = 0; i < apLevels; ++i) {
        overlaps[i] = i * ((0.95 - 0.5) / (apLevels - 1)) + 0.5;
    }
    overlaps.back() = 0.95;
    return overlaps;
}();

/// Matches a run of images, a class at a time.
class Matcher {
public:
    Matcher(const Selection& selection, const MatchRule& rule, Bits wanted, Matches& matches,
            const Device& device)
        : selection_(selection), set_(*selection.set), rule_(rule), wanted_(wanted),
          matches_(matches), device_(device),
          ruleOverlap_(std::clamp(rule.overlap, std::numeric_limits<double>::min(), 1 - 1e-10)) {}

    /// `outcomeCount` is shared by all images.
    void match(std::span<const std::size_t> images, std::atomic<std::uint32_t>& outcomeCount) {
        for (const std::size_t image : images) {
            forEachClass(set_.found.of(image), std::bind_front(&Matcher::matchClass, this));
            countTruthsOf(image);
        }
        for (std::size_t i = 0; i < byClass_.size(); ++i) {
            for (const auto count :
                 {&MatchCounts::hits, &MatchCounts::falseAlarms, &MatchCounts::misses}) {
                if (byClass_[i].*count > 0) {
                    std::atomic_ref(matches_.byClass[i].*count) += byClass_[i].*count;
                }
            }
        }
        std::uint32_t next = outcomeCount.fetch_add(outcomes_.size());
        for (const auto& [place, outcome] : outcomes_) {
            matches_.standings[place].outcome = next;
            matches_.outcomes[next++] = outcome;
        }
    }

private:
    struct Candidate {
        double overlap;
        std::size_t truth;
        /// The matchings in which it overlaps enough, and is still free.
        Bits open;

        auto operator<=>(const Candidate&) const = default;
    };

    void countTruthsOf(std::size_t image) {
        for (const Detection& truth : set_.truths.of(image)) {
            Verdict& verdict = matches_.ofTruths[set_.truths.placeOf(truth)];
            if (!truth.isCrowd) {
                verdict = verdict == Verdict::Hit ? verdict : Verdict::Miss;
                const auto tally =
                    verdict == Verdict::Hit ? &MatchCounts::hits : &MatchCounts::misses;
                ++(matches_.byImage[image].*tally);
                ++(byClass_[truth.category].*tally);
            }
        }
    }

    void matchClass(std::span<const Detection> group) {
        gather(group);
        Index falseAlarms = 0;
        for (Index rank = 0; const std::int32_t place : places_) {
            if (rank % 64 == 63) {
                device_.checkpoint(0);
            }
            const Detection& found = set_.found.all[place];
            const bool isForAp = rank < rule_.mostDetections;
            findCandidates(found, isForAp ? wanted_ : ruleBit);
            const Outcome outcome = near_.empty() ? Outcome() : claim();
            const Bits matched = outcome.hit | outcome.excused;
            matches_.standings[place] = {
                isForAp ? found.sizes : 0U, true, rank < 1, rank < 10, matched != 0, 0};
            if (matched != 0) {
                outcomes_.emplace_back(place, outcome);
            }
            const bool isFalse = (matched & ruleBit) == 0;
            matches_.ofFound[place] = isFalse                        ? Verdict::FalseAlarm
                                      : (outcome.hit & ruleBit) != 0 ? Verdict::Hit
                                                                     : Verdict::Ignored;
            falseAlarms += isFalse ? 1 : 0;
            ++rank;
        }
        for (std::size_t i = 0; i < truths_.size(); ++i) {
            if ((taken_[i] & ruleBit) != 0) {
                matches_.ofTruths[set_.truths.placeOf(truths_[i])] = Verdict::Hit;
            }
        }
        matches_.byImage[group.front().image].falseAlarms += falseAlarms;
        byClass_[group.front().category].falseAlarms += falseAlarms;
        if (const Index beyond = std::ssize(places_) - rule_.mostDetections; beyond > 0) {
            std::atomic_ref(matches_.beyondTheBest) += beyond;
        }
    }

    void gather(std::span<const Detection> group) {
        const Detection& first = group.front();
        places_.clear();
        places_.reserve(group.size());
        for (const Detection& own : group) {
            const std::int32_t place = set_.found.placeOf(own);
            if (selection_.isKept(place) && !own.box.isReversed()) {
                places_.push_back(place);
            }
        }
        if (!selection_.softScores.empty()) {
            std::ranges::sort(places_, std::bind_front(&Selection::outranks, &selection_));
        }
        truths_ = std::ranges::equal_range(set_.truths.of(first.image), first.category, {},
                                           &Detection::category);
        taken_.assign(truths_.size(), 0);
        masks_.clear();
        for (const Detection& truth : rule_.usesMasks ? truths_ : truths_.first(0)) {
            masks_.emplace_back(set_.truths, truth, set_.images[first.image]);
        }
        tree_.fill(truths_.size(), [&](std::size_t i) {
            return rule_.usesMasks ? masks_[i].bounds() : truths_[i].box;
        });
    }

    void findCandidates(const Detection& found, Bits wanted) {
        near_.clear();
        const double least = std::min(apOverlaps.front(), ruleOverlap_);
        const auto search = [&](const auto& boxOf, const auto& overlapWith) {
            for (const std::size_t i : tree_.near(boxOf)) {
                if (const double overlap = overlapWith(i, truths_[i].isCrowd); overlap >= least) {
                    if (const Bits open = reachedBy(overlap) & wanted & ~taken_[i]; open != 0) {
                        near_.push_back({overlap, i, open});
                    }
                }
            }
        };
        const auto ownBox = [&] { return found.box; };
        if (!masks_.empty()) {
            const MaskOf mask(set_.found, found, set_.images[found.image]);
            search(
                [&] { return mask.bounds(); },
                [&](std::size_t i, bool isCrowd) { return mask.overlapWith(masks_[i], isCrowd); });
        } else if (set_.found.isOriented && set_.truths.isOriented) {
            search(ownBox, [&](std::size_t i, bool isCrowd) {
                return overlapOf(set_.found.cornersOf(found), set_.truths.cornersOf(truths_[i]),
                                 isCrowd);
            });
        } else {
            search(ownBox, [&](std::size_t i, bool isCrowd) {
                return overlapOf(found.box, truths_[i].box, isCrowd);
            });
        }
    }

    Bits reachedBy(double overlap) const {
        constexpr Bits inEachRange = 1 | 1U << apLevels | 1U << 2 * apLevels | 1U << 3 * apLevels;
        int levels = 0;
        for (const double least : apOverlaps) {
            levels += overlap >= least ? 1 : 0;
        }
        return ((Bits{1} << levels) - 1) * inEachRange | (overlap >= ruleOverlap_ ? ruleBit : 0);
    }

    /// The free object that overlaps most, and the later of two; or else one that does not count.
    Outcome claim() {
        std::ranges::sort(near_, std::greater());
        Outcome outcome{};
        for (const bool counts : {true, false}) {
            for (const auto& [overlap, i, open] : near_) {
                const Bits counting = truths_[i].isCrowd ? 0 : bitsOfSizes[truths_[i].sizes];
                const Bits won =
                    open & (counts ? counting : ~counting) & ~(outcome.hit | outcome.excused);
                taken_[i] |= truths_[i].isCrowd ? 0 : won;
                (counts ? outcome.hit : outcome.excused) |= won;
            }
        }
        return outcome;
    }

    const Selection& selection_;
    const DetectionSet& set_;
    const MatchRule& rule_;
    Bits wanted_;
    Matches& matches_;
    const Device& device_;
    double ruleOverlap_;
    /// Of this run alone, since threads would contend for the few classes.
    std::vector<MatchCounts> byClass_ = std::vector<MatchCounts>(set_.classes.size());
    std::vector<std::int32_t> places_;
    std::span<const Detection> truths_;
    BoxTree tree_;
    std::vector<Bits> taken_;
    std::vector<MaskOf> masks_;
    std::vector<Candidate> near_;
    std::vector<std::pair<std::int32_t, Outcome>> outcomes_;
};

} // namespace

Matches matchAll(const Selection& selection, const MatchRule& rule, Bits wanted,
                 const Device& device) {
    const DetectionSet& set = *selection.set;
    const std::size_t count = set.found.all.size();
    Matches matches{.standings = std::vector<Standing>(count),
                    .outcomes = std::make_unique_for_overwrite<Outcome[]>(count),
                    .ofFound = std::vector<Verdict>(count),
                    .ofTruths = std::vector<Verdict>(set.truths.all.size()),
                    .byImage = std::vector<MatchCounts>(set.images.size()),
                    .byClass = std::vector<MatchCounts>(set.classes.size())};
    std::atomic<std::uint32_t> outcomeCount = 0;
    inRunsOfImages(set, device, [&](std::span<const std::size_t> images, const Device& own) {
        Matcher(selection, rule, wanted, matches, own).match(images, outcomeCount);
    });
    return matches;
}

} // namespace voxcaliper::matching
