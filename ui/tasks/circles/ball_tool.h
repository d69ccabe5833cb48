#pragma once

#include "engine/objects/round_objects.h"
#include "ui/tools/drag_tool.h"

namespace voxcaliper::ui {

/// Adds, moves, resizes and deletes round objects.
class BallTool : public DragTool {
public:
    using DragTool::DragTool;

    bool removeOne() override;

protected:
    bool begin(const Pointer& press) override;
    void paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const override;
    void finish(const Drag& drag) override;

private:
    enum class Grip { Across, Move, Resize };

    /// Those of the current tab, or none on the main grid.
    std::shared_ptr<const RoundObjects> shown() const;
    /// On the main grid.
    Ball drawnBy(const Drag& drag) const;

    Grip grip_ = Grip::Across;
    /// As it was when it was grabbed, on the grid of those that it was among.
    Ball held_;
    std::shared_ptr<const RoundObjects> among_;
};

/// A drag across one object has the steps look for its like.
class SizeTool : public DragTool {
public:
    using DragTool::DragTool;

protected:
    void paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const override {
        paintDraftBall(painter, slice, drag.middle(), drag.radius());
    }
    void finish(const Drag& drag) override;
};

} // namespace voxcaliper::ui
