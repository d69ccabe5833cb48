#pragma once

#include "ui/views/slice_tool.h"

namespace voxcaliper::ui {

/// Keeps the scene's rulers the document's. While it is active, a drag in a slice view draws a
/// ruler or moves an end of one, and Esc gives that up.
class RulerTool : public SliceTool {
    Q_OBJECT

public:
    RulerTool(Session& session, Scene& scene, const Views& views, QObject* parent);

    void setActive(bool isActive);
    /// Is active for one ruler, and then calls `done`.
    void drawOne(std::function<void()> done);
    void removeLast();

signals:
    void activeChanged(bool isActive);

protected:
    bool isOn() const override { return isActive_; }
    bool takeKey(int key) override;
    bool takeMouse(SliceView& view, const QMouseEvent& event) override;

private:
    void takeRulers();
    void begin(const SliceView& view, const QPointF& pixel);
    void finish(const SliceView& view);

    bool isActive_ = false;
    /// The ruler in hand, whose `to` follows the pointer.
    std::optional<std::size_t> held_;
    std::function<void()> done_;
};

} // namespace voxcaliper::ui
