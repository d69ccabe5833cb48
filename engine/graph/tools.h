#pragma once

#include "engine/graph/document.h"

/// Which tools go with which results. Work by hand goes to the step that the objects on show come
/// from, and never to another that happens to lie in the same place.
namespace voxcaliper {

struct OfferedTool {
    std::string step;
    const ToolSpec* spec = nullptr;

    bool operator==(const OfferedTool&) const = default;
};

/// Whether the output gets a tab: objects, a table, a chart or a handle that no later step reads.
bool isListed(const Pipeline& pipeline, const Step& step, const Port& output);

/// Those with such an output, and those whose tools none of these offers. In the steps' order.
std::vector<std::string> stepsWithTabs(const Pipeline& pipeline);

/// Those of the step and of the steps that its main input comes from. Only the nearest step that
/// takes hand work gets any.
std::vector<OfferedTool> toolsFor(const Pipeline& pipeline, const std::string& id);

/// That of the source which the step works on.
int timePointOf(const Pipeline& pipeline, const Step& step, const Item& item);

/// The edit as a tool makes it on the current item: with its step, and with its time point.
Edit madeWith(const OfferedTool& tool, Edit edit, const Document& document);

/// What a step's port for hand work gets of an item's edits.
std::vector<Edit> editsFor(const Pipeline& pipeline, const Step& step, const Port& port,
                           const Item& item);

/// Throws Error where a step lacks hand work that it requires of the current item.
void checkRequiredHandWork(const Document& document);

/// Whether a step learns from hand work on any of the items.
bool isTeaching(const Document& document);

/// Those at which the item has hand work of the step's own.
std::set<int> timesWithHandWork(const Pipeline& pipeline, const Step& step, const Item& item);

} // namespace voxcaliper
