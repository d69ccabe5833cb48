#pragma once

#include "engine/graph/document.h"

#include <functional>

namespace voxcaliper::ui {

class Session;

/// Reads the sources and, only if all of them open, makes them the document. It takes the steps
/// of `steps`, or those that are open by then, or else the default task's.
void openSources(Session& session, const std::vector<Source>& sources,
                 const std::optional<Document>& steps = {});
/// Likewise, adding them to the current item.
void addSources(Session& session, const std::vector<Source>& sources);
/// Likewise for a stored document. `done` is told whether all its sources are unchanged.
void reopen(Session& session, const Document& stored, const std::function<void(bool)>& done);

} // namespace voxcaliper::ui
