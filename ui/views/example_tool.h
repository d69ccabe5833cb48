#pragma once

#include "ui/views/scene.h"

#include <QObject>
#include <QPointF>

class QMouseEvent;
class QPainter;

namespace voxcaliper::ui {

class Session;
class SliceView;

/// Keeps the scene's examples the document's. A click marks a true object, or unmarks it, and a
/// drag across gives its size too; or a drag draws their region. Esc gives up a gesture, and then
/// the mode.
class ExampleTool : public QObject {
    Q_OBJECT

public:
    enum class Mode { Off, Mark, Region };

    ExampleTool(Session& session, Scene& scene, const std::array<SliceView*, 3>& views,
                QObject* parent);

    /// Switching off a mode that another has replaced changes nothing.
    void setMode(Mode mode, bool isOn);
    void showExamples(bool areShown);

    bool eventFilter(QObject* watched, QEvent* event) override;

signals:
    /// The user is done with the mode.
    void finished();

private:
    void takeExamples();
    bool takeMouse(SliceView& view, const QMouseEvent& event);
    void draft(SliceView& view, const Vec3& position);
    void finishGesture(const SliceView& view, const QPointF& pixel);
    void endGesture();

    Session& session_;
    Scene& scene_;
    std::array<SliceView*, 3> views_;
    Mode mode_ = Mode::Off;
    bool areShown_ = false;
    std::optional<Vec3> pressedAt_;
};

void paintExamples(QPainter& painter, const SliceView& view, const Scene& scene);

} // namespace voxcaliper::ui
