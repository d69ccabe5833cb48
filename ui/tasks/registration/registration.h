#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

std::unique_ptr<Tool> makeLandmarkTool(const ToolSite& site);

/// Does nothing unless two scans are on show.
void showSideBySide(ViewGrid& views);

} // namespace voxcaliper::ui
