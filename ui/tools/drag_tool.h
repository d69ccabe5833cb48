#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// From a press to its release, in one view.
struct Drag {
    Pointer from;
    Pointer to;

    bool isClick() const;
    /// Of the ball that it goes across.
    Vec3 middle() const { return (from.position() + to.position()) * 0.5; }
    double radius() const { return length(to.position() - from.position()) / 2; }
    /// Of the rectangle that it is the diagonal of, the first one twice.
    std::vector<Vec3> corners() const;
};

class DragTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
    bool giveUp() override;
    void paint(QPainter& painter, const Slice& slice) const override;

protected:
    /// Returns whether the press begins a drag.
    virtual bool begin(const Pointer& /*press*/) { return true; }
    virtual void paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const = 0;
    virtual void finish(const Drag& drag) = 0;

    const std::optional<Drag>& drag() const { return drag_; }

private:
    std::optional<Drag> drag_;
};

} // namespace voxcaliper::ui
