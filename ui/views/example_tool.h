#pragma once

#include "ui/views/slice_tool.h"

class QPainter;

namespace voxcaliper::ui {

/// Keeps the scene's examples the document's. A click marks a true object, or unmarks it, and a
/// drag across gives its size too; or a drag draws their region. Esc gives up a gesture, and then
/// the mode.
class ExampleTool : public SliceTool {
    Q_OBJECT

public:
    enum class Mode { Off, Mark, Region };

    ExampleTool(Session& session, Scene& scene, const Views& views, QObject* parent);

    /// Switching off a mode that another has replaced changes nothing.
    void setMode(Mode mode, bool isOn);
    void showExamples(bool areShown);

protected:
    bool isOn() const override { return mode_ != Mode::Off; }
    bool takeKey(int key) override;
    bool takeMouse(SliceView& view, const QMouseEvent& event) override;

private:
    void takeExamples();
    void draft(SliceView& view, const Vec3& position);
    void finishGesture(const SliceView& view, const QPointF& pixel);
    void endGesture();

    Mode mode_ = Mode::Off;
    bool areShown_ = false;
    std::optional<Vec3> pressedAt_;
};

void paintExamples(QPainter& painter, const SliceView& view, const Scene& scene);

} // namespace voxcaliper::ui
