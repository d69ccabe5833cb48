#pragma once

#include "engine/graph/document.h"

#include <functional>

namespace voxcaliper::ui {

class Session;

/// Reads the sources and, only if all of them open, makes them the document. It takes the steps
/// of `steps`, or else those that are open by then, if they suit it.
void openSources(Session& session, const std::vector<Source>& sources,
                 const std::optional<Document>& steps = {});
/// Likewise as one more image of the project.
void addItem(Session& session, const std::vector<Source>& sources);
/// Gets the role of the last new source, within the same undo step.
using UseOfLayer = std::function<void(Document&, const Ref&)>;
/// Likewise, adding them to the current item.
void addSources(Session& session, const std::vector<Source>& sources, const UseOfLayer& use = {});
/// Likewise for a stored document. `done` is told whether all its sources are unchanged.
void reopen(Session& session, const Document& stored, const std::function<void(bool)>& done);

} // namespace voxcaliper::ui
