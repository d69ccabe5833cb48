#pragma once

#include "engine/tasks/task.h"

/// The task that a document is on. Each task keeps its own steps, so a change of task loses
/// nothing.
namespace voxcaliper {

struct TaskState {
    static constexpr const char* attachedAs = "task";

    /// What the user has made of a task. Its steps' edits stay with their items, under TASK/STEP.
    struct Shelved {
        Pipeline pipeline;
        std::map<Ref, LayerStyle> styles;

        bool operator==(const Shelved&) const = default;
    };

    std::string current;
    /// By task, for those others that are no longer as they start.
    std::map<std::string, Shelved> shelved;

    bool operator==(const TaskState&) const = default;

    bool isHandWork() const { return !shelved.empty(); }
};

inline const std::string& taskOf(const Document& document) {
    return document.attached.get<TaskState>().current;
}

/// With the task's steps as they come.
Document documentFor(std::string_view task, Items items = {});

/// Goes back to the steps that the task was left with. One that has none starts from the mask that
/// the user has made, if it measures a mask.
void switchTask(Document& document, const Task& task, const SourceKinds& sources);

/// Gives the current task the steps that it starts with.
void restartTask(Document& document, const SourceKinds& sources);

/// Hand work stays for the steps that the new pipeline has too.
void replaceSteps(Document& document, const Pipeline& steps);

/// Another image under the steps of the model's current task, and with its classes.
Document documentOn(const Item& item, const SourceKinds& sources, const Document& model);

} // namespace voxcaliper
