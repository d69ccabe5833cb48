#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// The pointer: a click selects a shape of the current tab, or else goes to the tab that has one
/// there. The views get the click too.
class SelectTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
};

/// Brings the place that its step points out into the views.
class RevealTool : public Tool {
public:
    using Tool::Tool;

    bool isMode() const override { return false; }

protected:
    void activated() override;
};

} // namespace voxcaliper::ui
