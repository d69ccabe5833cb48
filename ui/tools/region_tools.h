#pragma once

#include "ui/tools/drag_tool.h"

namespace voxcaliper::ui {

/// A rectangle by two corners, or a circle by its centre and radius. Ctrl+click removes a region.
class RegionDragTool : public DragTool {
public:
    using DragTool::DragTool;

    bool removeOne() override;

protected:
    bool begin(const Pointer& press) override;
    void paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const override;
    void finish(const Drag& drag) override;

private:
    bool isRound() const { return offer().spec->gesture == "circle"; }
};

/// Corner by corner, until Enter, a double click or a click on the first.
class PolygonTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
    bool takeKey(int key) override;
    bool giveUp() override;
    void paint(QPainter& painter, const Slice& slice) const override;

private:
    void close();

    /// The last follows the pointer.
    std::vector<Vec3> corners_;
    Slice plane_;
};

/// The last region of the tool's step that passes the test, which also gets its place among them.
void removeRegion(Session& session, const OfferedTool& tool,
                  const std::function<bool(const Edit&, std::size_t)>& isMeant);

} // namespace voxcaliper::ui
