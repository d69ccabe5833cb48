#include "engine/scoring/evaluate.h"

#include "engine/scoring/matcher.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <bit>
#include <numeric>

namespace voxcaliper {

namespace matching {
namespace {

using Curve = std::array<double, recallPoints>;
using SizeCounts = std::array<Index, sizeRanges>;

/// From the precision at each hit.
Curve curveOf(std::vector<double>& precisions, Index truths) {
    std::partial_sum(precisions.rbegin(), precisions.rend(), precisions.rbegin(),
                     [](double later, double own) { return std::max(later, own); });
    Curve curve{};
    std::size_t hit = 0;
    for (int point = 0; point < recallPoints; ++point) {
        const double recall = point * (1.0 / (recallPoints - 1));
        // The search starts just short of the answer, which rounding decides.
        hit = std::max(
            hit, static_cast<std::size_t>(std::max(recall * static_cast<double>(truths) - 2, 0.0)));
        while (hit < precisions.size() &&
               static_cast<double>(hit + 1) / static_cast<double>(truths) < recall) {
            ++hit;
        }
        curve[point] = hit < precisions.size() ? precisions[hit] : 0;
    }
    return curve;
}

double meanOf(const auto& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

void forEachBit(Bits bits, const auto& visit) {
    for (; bits != 0; bits &= bits - 1) {
        visit(std::countr_zero(bits));
    }
}

/// Takes one class's detections by falling score.
class Ranking {
public:
    explicit Ranking(const SizeCounts& truths) : truths_(truths) {
        for (int bit = 0; bit <= ruleLevel; ++bit) {
            precisions_[bit].reserve(truths[bit / apLevels % sizeRanges]);
        }
    }

    void add(Standing standing, const Outcome& outcome) {
        for (int range = 0; range < sizeRanges; ++range) {
            seen_[range] += standing.sizes >> range & 1;
        }
        ++seen_.back();
        if (!standing.isMatched) {
            return;
        }
        // A hit counts whatever its own size is, and an excused detection never does.
        const Bits own = bitsOfSizes[standing.sizes];
        forEachBit(outcome.excused & own, [&](int bit) { --correction_[bit]; });
        forEachBit(outcome.hit, [&](int bit) {
            correction_[bit] += static_cast<Index>(~own >> bit & 1);
            precisions_[bit].push_back(
                static_cast<double>(precisions_[bit].size() + 1) /
                static_cast<double>(seen_[bit / apLevels] + correction_[bit]));
        });
        const int hits = std::popcount(outcome.hit & bitsOfSizes[1] & ~ruleBit);
        hitsOfFirst_ += standing.isFirst ? hits : 0;
        hitsOfFirstTen_ += standing.isInFirstTen ? hits : 0;
    }

    Quality finish() {
        Quality quality;
        for (int range = 0; range < sizeRanges; ++range) {
            if (truths_[range] == 0) {
                continue;
            }
            std::array<double, apLevels> aps{};
            Index hits = 0;
            for (int level = 0; level < apLevels; ++level) {
                std::vector<double>& own = precisions_[range * apLevels + level];
                aps[level] = meanOf(curveOf(own, truths_[range]));
                hits += std::ssize(own);
            }
            const auto recallOf = [&](Index count) {
                return static_cast<double>(count) / static_cast<double>(apLevels * truths_[range]);
            };
            quality.*apOfSize[range] = meanOf(aps);
            quality.*arOfSize[range] = recallOf(hits);
            if (range == 0) {
                quality.ap50 = aps[0];
                quality.ap75 = aps[5];
                quality.ar1 = recallOf(hitsOfFirst_);
                quality.ar10 = recallOf(hitsOfFirstTen_);
                quality.curve = curveOf(precisions_[ruleLevel], truths_[0]);
            }
        }
        return quality;
    }

private:
    static constexpr std::array apOfSize{&Quality::ap, &Quality::apSmall, &Quality::apMedium,
                                         &Quality::apLarge};
    static constexpr std::array arOfSize{&Quality::ar, &Quality::arSmall, &Quality::arMedium,
                                         &Quality::arLarge};

    SizeCounts truths_;
    /// In each range of size, and last for the rule's overlap.
    std::array<Index, sizeRanges + 1> seen_{};
    std::array<Index, ruleLevel + 1> correction_{};
    std::array<std::vector<double>, ruleLevel + 1> precisions_;
    Index hitsOfFirst_ = 0;
    Index hitsOfFirstTen_ = 0;
};

Quality qualityOf(const Selection& selection, const Matches& matches, std::size_t category,
                  const SizeCounts& truths) {
    std::span<const std::int32_t> places = selection.set->rankings[category];
    std::vector<std::int32_t> rescored;
    if (!selection.softScores.empty()) {
        rescored.assign(places.begin(), places.end());
        std::ranges::sort(rescored, std::bind_front(&Selection::outranks, &selection));
        places = rescored;
    }
    // Gathered first, so that the reads from all over memory overlap.
    std::vector<Standing> standings(places.size());
    std::ranges::transform(places, standings.begin(),
                           [&](std::int32_t place) { return matches.standings[place]; });
    Ranking ranking(truths);
    for (const Standing standing : standings) {
        if (standing.isEvaluated) {
            ranking.add(standing, matches.outcomes[standing.outcome]);
        }
    }
    return ranking.finish();
}

Quality overallOf(const std::vector<Quality>& classes) {
    const auto mean = [&](const auto& valueOf) {
        double sum = 0;
        double count = 0;
        for (const Quality& own : classes) {
            if (const double value = std::invoke(valueOf, own);
                !std::isnan(own.ap) && !std::isnan(value)) {
                sum += value;
                ++count;
            }
        }
        return sum / count;
    };
    Quality overall;
    for (const CocoNumber& number : cocoNumbers) {
        overall.*number.value = mean(number.value);
    }
    for (int point = 0; point < recallPoints; ++point) {
        overall.curve[point] = mean([&](const Quality& own) { return own.curve[point]; });
    }
    return overall;
}

std::vector<Quality> qualitiesOf(const Selection& selection, const Matches& matches,
                                 const Device& cpu) {
    const DetectionSet& set = *selection.set;
    std::vector<SizeCounts> truths(set.classes.size());
    for (const Detection& truth : set.truths.all) {
        forEachBit(truth.isCrowd ? 0 : truth.sizes,
                   [&](int range) { ++truths[truth.category][range]; });
    }
    std::vector<Quality> qualities(set.classes.size());
    const Index classes = std::ssize(qualities);
    parallelFor(cpu, classes, 8000 + 10 * std::ssize(set.found.all) / std::max(classes, Index{1}),
                [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        qualities[i] = qualityOf(selection, matches, i, truths[i]);
                    }
                });
    return qualities;
}

double shareOf(Index part, Index whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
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

Evaluation evaluate(const Selection& selection, const MatchRule& rule, const Device& device,
                    const Selection* uncut) {
    using namespace matching;
    const DetectionSet& set = *selection.set;
    if (rule.usesMasks) {
        set.truths.checkMasks("ground truth");
        set.found.checkMasks("detections");
        if (!set.truths.hasMasks && !set.truths.isOriented && !set.truths.all.empty()) {
            throw Error("The ground truth has no masks. Set Match by to bbox (--type).");
        }
    }
    const Selection& ranked = uncut != nullptr ? *uncut : selection;
    Matches matches = matchAll(ranked, rule, allBits, device.share(0, 0.6));
    Evaluation evaluation{.rule = rule,
                          .byClass = qualitiesOf(ranked, matches, device.cpu().share(0.6, 0.8)),
                          .beyondTheBest = matches.beyondTheBest};
    evaluation.overall = overallOf(evaluation.byClass);
    if (uncut != nullptr) {
        matches = matchAll(selection, rule, ruleBit, device.share(0.8, 1));
    }
    for (std::size_t i = 0; i < set.classes.size(); ++i) {
        evaluation.byClass[i].counts = matches.byClass[i];
        evaluation.overall.counts.add(matches.byClass[i]);
    }
    evaluation.byImage = std::move(matches.byImage);
    evaluation.ofFound = std::move(matches.ofFound);
    evaluation.ofTruths = std::move(matches.ofTruths);
    return evaluation;
}

} // namespace voxcaliper
