#pragma once

#include "engine/graph/pipeline.h"

#include <span>

/// Where a step goes, what it reads there, and what then reads it. All of it follows from the kinds
/// of the ports.
namespace voxcaliper {

/// Adds a step where its kind belongs, and returns its id. One that changes a picture, a mask,
/// labels or objects goes in after the latest of those, and what read that reads its result. Any
/// other goes to the end. Of several chains it joins that of the step `served`, unless the user is
/// still building another.
std::string insertStep(Pipeline& pipeline, const Operation& operation,
                       const std::string& served = {});

/// Where nothing reads the labels that a finder or a plug-in gives, adds `measure` for them. Beside
/// another of its kind, that is named after the labels.
void measureUnreadLabels(Pipeline& pipeline, const std::string& id, const Operation& measure);

/// Has every step that reads the main input of this one read its result instead.
void handOverTo(Pipeline& pipeline, const std::string& id);

/// Moves a step to this place among the others. It reads what comes before it there, and what
/// follows reads its result. Throws Error where it cannot work there.
void moveStep(Pipeline& pipeline, const std::string& id, std::size_t place);

/// With an id that is free, and nothing wired.
Step newStep(const Pipeline& pipeline, const Operation& operation);

/// The step with its inputs taken from the steps before this place.
Step wiredAt(const Pipeline& pipeline, Step step, std::size_t place);

/// What a port reads by default below these steps; empty where nothing suits it.
Ref latestFor(std::span<const Step> above, const Port& input);

/// The last output that passes the test, of those that are always made and are no asides.
Ref latestOutput(std::span<const Step> steps,
                 const std::function<bool(const Step&, const Port&)>& isWanted);

} // namespace voxcaliper
