#pragma once

#include "engine/detections/select.h"

/// COCO's evaluation, over objects of all sizes.
namespace voxcaliper {

struct MatchRule {
    /// The intersection over union that makes a hit. AP has its own ten.
    double overlap = 0.5;
    bool usesMasks = false;
};

/// At the rule's overlap. A share of nothing is 0.
struct MatchCounts {
    Index hits = 0;
    Index falseAlarms = 0;
    Index misses = 0;

    void add(const MatchCounts& more);
    Index errors() const { return falseAlarms + misses; }
    double precision() const;
    double recall() const;
    double f1() const;
};

constexpr int recallPoints = 101;

/// NaN where there is no true object.
struct Quality {
    MatchCounts counts;
    double ap = NAN;
    double ap50 = NAN;
    double ap75 = NAN;
    /// The best precision at or beyond each recall, at the rule's overlap.
    std::array<double, recallPoints> curve{};
};

enum class Verdict : std::uint8_t {
    /// A crowd, or a detection that is in one, is reversed or was not kept.
    Ignored,
    Hit,
    FalseAlarm,
    Miss
};

struct Evaluation {
    MatchRule rule;
    /// The counts are sums, and the rest are means over the classes that have true objects.
    Quality overall;
    std::vector<Quality> byClass;
    std::vector<MatchCounts> byImage;
    /// These go with the set's `found` and `truths`.
    std::vector<Verdict> ofFound;
    std::vector<Verdict> ofTruths;
    /// Those that AP leaves out, as they follow the best 100 of their image and class.
    Index beyondTheBest = 0;
};

/// Throws Error for a rule that does not suit the set.
Evaluation evaluate(const Selection& selection, const MatchRule& rule, const Device& device);

/// What the steps on detections hand on.
struct Review {
    std::shared_ptr<const Selection> selection;
    /// Null before matching, and without a truth.
    std::shared_ptr<const Evaluation> evaluation;
    bool showsSuppressed = false;

    const DetectionSet& set() const { return *selection->set; }
    /// Roughly, of its last part.
    Index bytes() const;
};

} // namespace voxcaliper
