#pragma once

#include "engine/graph/document.h"

/// Steps that are functions in the user's Python. Any thread may call these.
namespace voxcaliper::plugins {

/// Of their operations' ids, so that none is ever taken by a step of our own.
constexpr std::string_view idStart = "py_";

struct Findings {
    std::vector<const Operation*> operations;
    /// A sentence for each script or function that cannot be used, and perhaps a traceback.
    std::vector<std::string> problems;
    /// The paths of the folder's code.
    std::vector<std::string> files;
};

/// Puts them in the registry, unless that has been done.
Findings load(const Device& device = {});
/// Likewise with a new Python. An operation whose declaration is unchanged keeps its address.
Findings reload(const Device& device = {});

/// Appends a step whose operation has this id, and of which later steps read the `wanted` refs.
/// Where the plug-in is missing or does not fit, the step holds all that it had, and fails.
void append(Pipeline& pipeline, const std::string& operation, Step step,
            const std::set<Ref>& wanted);

/// Gives the steps of all tasks the operations that are loaded now.
void relink(Document& document);

} // namespace voxcaliper::plugins
