#pragma once

#include "engine/display/patch.h"
#include "engine/display/preview.h"
#include "engine/graph/evaluator.h"

/// While a slider moves faster than the CPU computes whole images, the steps that it changes run
/// only on what the slice views show. That gives pictures and never numbers.
namespace voxcaliper {

struct Glimpse {
    struct Part {
        /// The voxels in one view.
        Patch sight;
        /// Whether one sample stands for several voxels.
        bool isCoarse = false;
        /// By layer, over those voxels and some more.
        std::map<Ref, Image> images;
    };

    Document document;
    std::vector<Part> parts;
    /// Whether the voxels in sight are sure to be those of the whole result.
    bool isExact = false;

    /// Null when there is none.
    const Part* partFor(const Patch& sight) const;
};

/// Types in what a run on the whole image has used, since a part would suggest other values.
/// Returns whether any was automatic.
bool fixAutomaticValues(Pipeline& pipeline, const Step& step, const UsedParams& used);

/// The steps to run again for the layers that the preview has on show. Empty where one cannot run
/// on a part, or where more than settings have changed.
std::set<std::string> stepsToGlimpse(const Preview& shown, const Document& changed);

/// The evaluator has the changed document, for which there must be such steps. Automatic values are
/// those of the preview. Throws Error where a step fails on a part.
Glimpse makeGlimpse(const Preview& shown, Evaluator& evaluator, const std::vector<Patch>& sights);

} // namespace voxcaliper
