#pragma once

#include "engine/scoring/set.h"

#include <numeric>

namespace voxcaliper {

struct DetectionLimits {
    /// A score that equals it stays.
    double minScore = -infinity;
    /// An intersection over union that equals it keeps both.
    double maxOverlap = 0.5;
    /// In each image.
    Index most = std::numeric_limits<Index>::max();
};

struct DetectionFilter {
    /// Its count holds for all classes together.
    DetectionLimits all;
    /// Empty, or one for each class. Of two classes, the overlap of the weaker box's counts.
    std::vector<DetectionLimits> byClass;
    bool isClassAgnostic = false;
    bool usesMasks = false;
    /// Above 0, scores are multiplied by exp(-overlap^2 / sigma), in place of a limit on overlap.
    double softSigma = 0;

    const DetectionLimits& of(std::size_t category) const {
        return byClass.empty() ? all : byClass[category];
    }
};

/// What a filter makes of a set. Its lists go with the set's `found`.
struct Selection {
    static constexpr std::int32_t kept = -1;
    /// By its own score, or by the count.
    static constexpr std::int32_t dropped = -2;

    DetectionSetPtr set;
    DetectionFilter filter;
    /// One of those, or the place of its suppressor.
    std::vector<std::int32_t> fates;
    /// Only after soft suppression.
    std::vector<double> softScores;
    std::vector<Index> keptByImage;
    std::vector<Index> keptByClass;

    bool isKept(std::size_t place) const { return fates[place] == kept; }
    Index keptCount() const {
        return std::accumulate(keptByClass.begin(), keptByClass.end(), Index{0});
    }
    double scoreOf(std::size_t place) const {
        return softScores.empty() ? set->found.all[place].score : softScores[place];
    }
    bool outranks(std::int32_t place, std::int32_t other) const {
        return voxcaliper::outranks(scoreOf(place), set->found.all[place], scoreOf(other),
                                    set->found.all[other]);
    }
};

/// Suppresses within each image. Throws Error for a filter that does not suit the set.
Selection selectDetections(DetectionSetPtr set, const DetectionFilter& filter,
                           const Device& device);

} // namespace voxcaliper
