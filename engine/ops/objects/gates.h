#pragma once

#include "engine/graph/pipeline.h"
#include "engine/objects/gate.h"

/// Between a plot and the steps that filter or classify objects.
namespace voxcaliper {

bool hasGate(const Operation& operation);
/// As such a step used it on this table. Throws Error where that lacks a column.
Gate gateOf(const UsedParams& params, const Table& table);
void setGate(Pipeline& pipeline, const std::string& id, const Gate& gate);

} // namespace voxcaliper
