#pragma once

#include "engine/scoring/select.h"

/// COCO's evaluation.
namespace voxcaliper {

struct MatchRule {
    /// The intersection over union that makes a hit. AP has its own ten.
    double overlap = 0.5;
    bool usesMasks = false;
    /// COCO's maxDets: AP and AR take the best so many of each image and class.
    Index mostDetections = 100;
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

/// NaN where there is no true object. The counts are of the kept detections, and the rest of all
/// that suppression leaves, however low they score.
struct Quality {
    MatchCounts counts;
    double ap = NAN;
    double ap50 = NAN;
    double ap75 = NAN;
    double apSmall = NAN;
    double apMedium = NAN;
    double apLarge = NAN;
    double ar1 = NAN;
    double ar10 = NAN;
    double ar = NAN;
    double arSmall = NAN;
    double arMedium = NAN;
    double arLarge = NAN;
    /// The best precision at or beyond each recall, at the rule's overlap.
    std::array<double, recallPoints> curve{};
};

struct CocoNumber {
    const char* key;
    const char* label;
    double Quality::* value;
};

/// In the order in which pycocotools prints them.
constexpr std::array<CocoNumber, 12> cocoNumbers{{{"AP", "AP", &Quality::ap},
                                                  {"AP50", "AP50", &Quality::ap50},
                                                  {"AP75", "AP75", &Quality::ap75},
                                                  {"AP_small", "AP small", &Quality::apSmall},
                                                  {"AP_medium", "AP medium", &Quality::apMedium},
                                                  {"AP_large", "AP large", &Quality::apLarge},
                                                  {"AR1", "AR1", &Quality::ar1},
                                                  {"AR10", "AR10", &Quality::ar10},
                                                  {"AR", "AR", &Quality::ar},
                                                  {"AR_small", "AR small", &Quality::arSmall},
                                                  {"AR_medium", "AR medium", &Quality::arMedium},
                                                  {"AR_large", "AR large", &Quality::arLarge}}};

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
    /// Those that AP leaves out, as they follow the best of their image and class.
    Index beyondTheBest = 0;
};

/// AP, AR and the curves are of `uncut` where that is given: what suppression leaves with no lowest
/// score. Throws Error for a rule that does not suit the set.
Evaluation evaluate(const Selection& selection, const MatchRule& rule, const Device& device,
                    const Selection* uncut = nullptr);

/// What the steps on detections hand on.
struct Review {
    std::shared_ptr<const Selection> selection;
    /// Null before matching, and without a truth.
    std::shared_ptr<const Evaluation> evaluation;
    bool showsSuppressed = false;
    /// For `evaluate`; null where the lowest scores drop nothing, and without a truth.
    std::shared_ptr<const Selection> uncut;

    const DetectionSet& set() const { return *selection->set; }
    /// Roughly, of its last part.
    Index bytes() const;
};

} // namespace voxcaliper
