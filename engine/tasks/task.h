#pragma once

#include "engine/graph/evaluator.h"

namespace voxcaliper {

/// A ready-made pipeline, from resources/tasks/.
struct Task {
    std::string id;
    std::string label;
    /// What it answers.
    std::string question;
    /// Its page of the manual, in docs/.
    std::string page;
    /// The generated samples that show it off, best first.
    std::vector<std::string> samples;
    /// The parameters that tuning starts with, as STEP.KEY.
    std::vector<std::string> tuned;
    Pipeline pipeline;
};

/// A source's role, and whether it holds labels.
using SourceKinds = std::vector<std::pair<Ref, bool>>;

/// Of the current item. It reads the sources.
SourceKinds sourceKindsOf(Evaluator& evaluator);

/// Feeds a target and a zone from the sources that suit them: label maps before scans, and two
/// files before one. A step stays as it is if the user has chosen another than `before` gave it.
void feedMasks(Pipeline& pipeline, const SourceKinds& before, const SourceKinds& now);

/// Makes the steps that start from a mask take it from the painted objects.
void feedPaintedObjects(Pipeline& pipeline);

const std::vector<Task>& tasks();

/// Throws Error, listing the tasks, for an unknown id.
const Task& taskNamed(std::string_view id);

} // namespace voxcaliper
