#pragma once

#include "engine/objects/rulers.h"
#include "ui/tools/drag_tool.h"

namespace voxcaliper::ui {

/// Paints the document's rulers. While it is active, a drag draws one or moves an end of one,
/// and so do two clicks, which may lie in different slices.
class RulerTool : public DragTool {
public:
    using DragTool::DragTool;

    /// The next ruler is a new one, and after it the tool ends and calls `done`.
    void drawOne(std::function<void()> done);
    void takeDocument();
    void removeLast();

    void paint(QPainter& painter, const Slice& slice) const override;
    bool take(const Pointer& pointer) override;
    bool giveUp() override;
    bool removeOne() override;
    bool takeKey(int key) override;

protected:
    void activated() override { done_ = nullptr; }
    bool begin(const Pointer& press) override;
    void paintDraft(QPainter& /*painter*/, const Slice& /*slice*/,
                    const Drag& /*drag*/) const override {}
    void finish(const Drag& drag) override;

private:
    /// With the one in hand at the pointer.
    std::vector<Ruler> rulersDuring(const Drag& drag) const;

    std::vector<Ruler> rulers_;
    /// The place of the ruler in hand, and its end that stays.
    std::size_t held_ = 0;
    Vec3 anchor_{};
    /// After a first click, where the pointer is.
    std::optional<Vec3> loose_;
    std::function<void()> done_;
};

} // namespace voxcaliper::ui
