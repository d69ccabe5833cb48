#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

class LabelPanel;
class LabelState;
struct Workbench;

/// The editor's tools that do more than paint, and the command that opens it in any task.
void addSegmenting(Workbench& bench, LabelState& state, LabelPanel& panel);

struct EditorSite {
    const ToolSite& tools;
    LabelState& state;
    LabelPanel& panel;
};

std::unique_ptr<Tool> makeWandTool(const EditorSite& site);
std::unique_ptr<Tool> makeGrowTool(const EditorSite& site);
std::unique_ptr<Tool> makeSamTool(const EditorSite& site);
std::unique_ptr<Tool> makeIslandTool(const EditorSite& site);
std::unique_ptr<Tool> makeScissorsTool(const EditorSite& site);

} // namespace voxcaliper::ui
