#pragma once

#include "engine/sources/source_kinds.h"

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
    /// By what a file holds, its place among the tasks that are offered for it.
    std::map<SourceKind::Content, int> suits;
    int leastChannels = 1;
    /// The inputs, as STEP.PORT, that take the mask files that are open, in their order.
    std::vector<std::string> masks;
    /// Whether those inputs wait for a mask, since a threshold on the image would mean nothing.
    bool waitsForMasks = false;
    /// The inputs that take the first file that is no mask.
    std::vector<std::string> values;
    /// By input, the files that it takes, first choice first: "scan 2" is the second that is no
    /// mask, "mask 1" the first mask, and "file 2" the second of all.
    std::map<std::string, std::vector<std::string>> choices;
    Pipeline pipeline;
    /// Whether it is a whole analysis to start from, which lists show after the plain tasks.
    bool isRecipe = false;
    bool needsTime = false;

    bool hasEnoughIn(const SourceKind& source) const {
        return source.channels >= leastChannels && (source.hasTime || !needsTime);
    }
};

/// Those that suit the open files, best first.
std::vector<const Task*> tasksFor(const SourceKinds& sources);

/// As the task starts: gives the open masks to its inputs that read the main file. An input keeps
/// that file where the user has typed a level for its values.
void feedMasks(Pipeline& pipeline, const Task& task, const SourceKinds& sources);

/// Later, only for inputs that wait for masks or have choices: an input follows the open files,
/// unless the user has chosen another than `before` gave it.
void feedLaterMasks(Pipeline& pipeline, const Task& task, const SourceKinds& before,
                    const SourceKinds& now);

/// Where a new step would take a scan for labels, it gets the mask files that are open instead.
/// An input for another image gets that.
void preferMaskFiles(Pipeline& pipeline, const std::string& id, const SourceKinds& sources);

/// An input that waits for a mask then waits again. The others take the main file.
void forgetSource(Pipeline& pipeline, const Task& task, const Ref& role);

/// Makes the steps that start from a mask take it from the painted objects.
void feedPaintedObjects(Pipeline& pipeline);

const std::vector<Task>& tasks();

/// Throws Error, listing the tasks, for an unknown id.
const Task& taskNamed(std::string_view id);

} // namespace voxcaliper
