#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// Each click is an edit of one point. One that deletes objects also serves the Delete key.
class ClickTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
    bool removeOne() override;
};

} // namespace voxcaliper::ui
