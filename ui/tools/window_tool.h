#pragma once

#include "kernels/runtime/value_range.h"
#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// A drag to the right widens a scan's window, and one upwards brightens it.
class WindowTool : public Tool {
public:
    /// `selected` gives the layer that it prefers. Beside the pointer it works only with Ctrl.
    WindowTool(const ToolSite& site, std::function<Ref()> selected, bool needsControl)
        : Tool(site), selected_(std::move(selected)), needsControl_(needsControl) {}

    bool take(const Pointer& pointer) override;
    void paint(QPainter& painter, const Slice& slice) const override;

private:
    void end();

    struct Grip {
        Ref layer;
        ValueRange window;
        Pointer press;
    };

    std::function<Ref()> selected_;
    bool needsControl_;
    std::optional<Grip> grip_;
    ValueRange window_;
};

} // namespace voxcaliper::ui
