#include "engine/detections/evaluate.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <atomic>
#include <numeric>

namespace voxcaliper {

namespace matching {
namespace {

/// A bit for each of AP's overlaps, and then one for the rule's.
using Bits = std::uint16_t;
constexpr int apLevels = 10;
constexpr int levels = apLevels + 1;
constexpr Bits ruleBit = 1U << apLevels;
constexpr Bits allBits = (1U << levels) - 1;
constexpr std::size_t mostForAp = 100;

struct Outcome {
    Bits hit = 0;
    Bits ignored = allBits;
};

/// The very doubles of numpy.linspace, since an overlap may equal one.
std::array<double, levels> overlapsFor(const MatchRule& rule) {
    std::array<double, levels> overlaps{};
    for (int i = 0; i < apLevels; ++i) {
        overlaps[i] = i * ((0.95 - 0.5) / (apLevels - 1)) + 0.5;
    }
    overlaps[apLevels - 1] = 0.95;
    overlaps[apLevels] = std::clamp(rule.overlap, std::numeric_limits<double>::min(), 1 - 1e-10);
    return overlaps;
}

double overlapOf(const DetectedBox& found, const DetectedBox& truth, bool isCrowd) {
    double both = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const double shared =
            std::min(found.low[axis] + found.size[axis], truth.low[axis] + truth.size[axis]) -
            std::max(found.low[axis], truth.low[axis]);
        if (shared <= 0) {
            return 0;
        }
        both *= shared;
    }
    const auto sizeOf = [](const DetectedBox& box) {
        return box.size[0] * box.size[1] * box.size[2];
    };
    return both / (isCrowd ? sizeOf(found) : sizeOf(found) + sizeOf(truth) - both);
}

/// Matches one image, a class at a time.
class Matcher {
public:
    Matcher(const Selection& selection, Evaluation& evaluation, std::vector<Outcome>& outcomes,
            const Device& device)
        : selection_(selection), set_(*selection.set), evaluation_(evaluation), outcomes_(outcomes),
          device_(device), overlaps_(overlapsFor(evaluation.rule)) {}

    /// Returns how many AP leaves out.
    Index match(std::span<const Detection> group) {
        gather(group);
        for (std::size_t rank = 0; rank < places_.size(); ++rank) {
            if (rank % 64 == 63) {
                device_.checkpoint(0);
            }
            findCandidates(set_.found.all[places_[rank]]);
            Outcome outcome{0, rank < mostForAp ? Bits{0} : Bits{allBits ^ ruleBit}};
            for (int level = rank < mostForAp ? 0 : apLevels; level < levels && !near_.empty();
                 ++level) {
                claim(level, outcome);
            }
            outcomes_[places_[rank]] = outcome;
            evaluation_.ofFound[places_[rank]] = (outcome.hit & ruleBit) != 0 ? Verdict::Hit
                                                 : (outcome.ignored & ruleBit) != 0
                                                     ? Verdict::Ignored
                                                     : Verdict::FalseAlarm;
        }
        for (std::size_t i = 0; i < truths_.size(); ++i) {
            if ((taken_[i] & ruleBit) != 0) {
                evaluation_.ofTruths[set_.truths.placeOf(truths_[i])] = Verdict::Hit;
            }
        }
        return std::ssize(places_) - static_cast<Index>(std::min(places_.size(), mostForAp));
    }

private:
    struct Candidate {
        std::size_t truth;
        double overlap;
    };

    void gather(std::span<const Detection> group) {
        const Detection& first = group.front();
        places_.clear();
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
        for (const Detection& truth : evaluation_.rule.usesMasks ? truths_ : truths_.first(0)) {
            masks_.emplace_back(truth, set_.images[first.image]);
        }
    }

    void findCandidates(const Detection& found) {
        near_.clear();
        const std::optional<MaskOf> mask =
            masks_.empty() ? std::nullopt : std::optional(MaskOf(found, set_.images[found.image]));
        for (std::size_t i = 0; i < truths_.size(); ++i) {
            const double overlap = mask ? mask->overlapWith(masks_[i], truths_[i].isCrowd)
                                        : overlapOf(found.box, truths_[i].box, truths_[i].isCrowd);
            if (overlap >= std::min(overlaps_.front(), overlaps_.back())) {
                near_.push_back({i, overlap});
            }
        }
    }

    /// The free object that overlaps most, and the later of two; or else a crowd.
    void claim(int level, Outcome& outcome) {
        const auto bit = static_cast<Bits>(1U << level);
        const Candidate* best = nullptr;
        bool isInCrowd = false;
        for (const Candidate& candidate : near_) {
            if (candidate.overlap < overlaps_[level] || (taken_[candidate.truth] & bit) != 0) {
                continue;
            }
            if (truths_[candidate.truth].isCrowd) {
                isInCrowd = true;
            } else if (best == nullptr || candidate.overlap >= best->overlap) {
                best = &candidate;
            }
        }
        if (best != nullptr) {
            taken_[best->truth] |= bit;
            outcome.hit |= bit;
        } else if (isInCrowd) {
            outcome.ignored |= bit;
        }
    }

    const Selection& selection_;
    const DetectionSet& set_;
    Evaluation& evaluation_;
    std::vector<Outcome>& outcomes_;
    const Device& device_;
    std::array<double, levels> overlaps_;
    std::vector<std::int32_t> places_;
    std::span<const Detection> truths_;
    std::vector<Bits> taken_;
    std::vector<MaskOf> masks_;
    std::vector<Candidate> near_;
};

using Curve = std::array<double, recallPoints>;

/// From the precision at each hit.
Curve curveOf(std::vector<double> precisions, Index truths) {
    std::partial_sum(precisions.rbegin(), precisions.rend(), precisions.rbegin(),
                     [](double later, double own) { return std::max(later, own); });
    Curve curve{};
    std::size_t hit = 0;
    for (int point = 0; point < recallPoints; ++point) {
        const double recall = point * (1.0 / (recallPoints - 1));
        while (static_cast<double>(hit + 1) / static_cast<double>(truths) < recall) {
            ++hit;
        }
        curve[point] = hit < precisions.size() ? precisions[hit] : 0;
    }
    return curve;
}

double meanOf(const auto& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Quality qualityOf(const Selection& selection, const std::vector<Outcome>& outcomes,
                  std::size_t category, Index truths) {
    std::vector<std::int32_t> places;
    std::ranges::copy_if(selection.set->rankings[category], std::back_inserter(places),
                         [&](std::int32_t place) { return outcomes[place].ignored != allBits; });
    if (!selection.softScores.empty()) {
        std::ranges::sort(places, std::bind_front(&Selection::outranks, &selection));
    }
    std::array<std::vector<double>, levels> precisions;
    std::array<Index, levels> ignored{};
    for (Index seen = 1; const std::int32_t place : places) {
        const Outcome outcome = outcomes[place];
        for (int level = 0; (outcome.hit | outcome.ignored) >> level != 0; ++level) {
            ignored[level] += outcome.ignored >> level & 1;
            if ((outcome.hit >> level & 1) != 0) {
                precisions[level].push_back(static_cast<double>(precisions[level].size() + 1) /
                                            static_cast<double>(seen - ignored[level]));
            }
        }
        ++seen;
    }
    const Index hits = std::ssize(precisions.back());
    Quality quality{{hits, std::ssize(places) - ignored.back() - hits, truths - hits}};
    if (truths > 0) {
        std::array<double, apLevels> aps{};
        for (int level = 0; level < apLevels; ++level) {
            aps[level] = meanOf(curveOf(precisions[level], truths));
        }
        quality = {quality.counts, meanOf(aps), aps[0], aps[5], curveOf(precisions.back(), truths)};
    }
    return quality;
}

Quality overallOf(const std::vector<Quality>& classes) {
    const auto isScored = [](const Quality& own) { return !std::isnan(own.ap); };
    const auto scored = static_cast<double>(std::ranges::count_if(classes, isScored));
    const auto mean = [&](const auto& valueOf) {
        double sum = 0;
        for (const Quality& own : classes) {
            sum += isScored(own) ? std::invoke(valueOf, own) : 0;
        }
        return sum / scored;
    };
    Quality overall{{}, mean(&Quality::ap), mean(&Quality::ap50), mean(&Quality::ap75)};
    for (int point = 0; point < recallPoints; ++point) {
        overall.curve[point] = mean([&](const Quality& own) { return own.curve[point]; });
    }
    for (const Quality& own : classes) {
        overall.counts.add(own.counts);
    }
    return overall;
}

double shareOf(Index part, Index whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

Index countOf(const std::vector<Verdict>& verdicts, const DetectionList& list, std::size_t image,
              Verdict wanted) {
    return std::count(verdicts.begin() + list.starts[image],
                      verdicts.begin() + list.starts[image + 1], wanted);
}

} // namespace
} // namespace matching

void MatchCounts::add(const MatchCounts& more) {
    *this = {hits + more.hits, falseAlarms + more.falseAlarms, misses + more.misses};
}

double MatchCounts::precision() const {
    return matching::shareOf(hits, hits + falseAlarms);
}

double MatchCounts::recall() const {
    return matching::shareOf(hits, hits + misses);
}

double MatchCounts::f1() const {
    return matching::shareOf(2 * hits, 2 * hits + falseAlarms + misses);
}

Index Review::bytes() const {
    const auto bytesOf = [](const auto& list) {
        return static_cast<Index>(std::span(list).size_bytes());
    };
    return evaluation ? bytesOf(evaluation->ofFound) + bytesOf(evaluation->byClass) +
                            bytesOf(evaluation->byImage)
                      : bytesOf(selection->fates) + bytesOf(selection->softScores);
}

Evaluation evaluate(const Selection& selection, const MatchRule& rule, const Device& device) {
    using namespace matching;
    const DetectionSet& set = *selection.set;
    if (rule.usesMasks && !set.truths.hasMasks && !set.truths.all.empty()) {
        throw Error("The truth has no masks; match by boxes.");
    }
    Evaluation evaluation{.rule = rule,
                          .byClass = std::vector<Quality>(set.classes.size()),
                          .byImage = std::vector<MatchCounts>(set.images.size()),
                          .ofFound = std::vector<Verdict>(set.found.all.size())};
    std::vector<Index> truths(set.classes.size());
    for (const Detection& truth : set.truths.all) {
        evaluation.ofTruths.push_back(truth.isCrowd ? Verdict::Ignored : Verdict::Miss);
        truths[truth.category] += truth.isCrowd ? 0 : 1;
    }
    std::vector<Outcome> outcomes(set.found.all.size());
    std::atomic<Index> beyond = 0;
    forEachImage(set, device.share(0, 0.8), [&](std::size_t image, const Device& own) {
        Matcher matcher(selection, evaluation, outcomes, own);
        Index left = 0;
        forEachClass(set.found.of(image), [&](const auto& group) { left += matcher.match(group); });
        beyond += left;
        evaluation.byImage[image] = {
            countOf(evaluation.ofFound, set.found, image, Verdict::Hit),
            countOf(evaluation.ofFound, set.found, image, Verdict::FalseAlarm),
            countOf(evaluation.ofTruths, set.truths, image, Verdict::Miss)};
    });
    const Index classes = std::ssize(set.classes);
    parallelFor(device.cpu().share(0.8, 1), classes,
                2000 + 10 * std::ssize(outcomes) / std::max(classes, Index{1}),
                [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        evaluation.byClass[i] = qualityOf(selection, outcomes, i, truths[i]);
                    }
                });
    evaluation.overall = overallOf(evaluation.byClass);
    evaluation.beyondTheBest = beyond;
    return evaluation;
}

} // namespace voxcaliper
