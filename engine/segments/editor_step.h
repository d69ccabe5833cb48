#pragma once

#include "engine/graph/document.h"
#include "engine/sources/source_kinds.h"

namespace voxcaliper {

/// Returns the step that edits the nearest mask or labels behind `served`, and adds it if need be.
/// With no step or nothing to edit, that is one that holds painted objects.
std::string editorStepFor(Pipeline& pipeline, const std::string& served,
                          const SourceKinds& sources);

} // namespace voxcaliper
