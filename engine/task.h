#pragma once

#include "engine/pipeline.h"

namespace voxcaliper {

/// A ready-made pipeline, from resources/tasks/.
struct Task {
    std::string id;
    std::string label;
    /// What it answers.
    std::string question;
    /// The generated samples that show it off, best first.
    std::vector<std::string> samples;
    Pipeline pipeline;
};

const std::vector<Task>& tasks();

/// Throws Error, listing the tasks, for an unknown id.
const Task& taskNamed(std::string_view id);

} // namespace voxcaliper
