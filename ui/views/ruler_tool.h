#pragma once

#include "ui/views/scene.h"

#include <QObject>
#include <QPointF>

namespace voxcaliper::ui {

class Session;
class SliceView;

/// Keeps the scene's rulers the document's. While it is active, a drag in a slice view draws a
/// ruler or moves an end of one, and Esc gives that up.
class RulerTool : public QObject {
    Q_OBJECT

public:
    RulerTool(Session& session, Scene& scene, const std::array<SliceView*, 3>& views,
              QObject* parent);

    void setActive(bool isActive);
    /// Is active for one ruler, and then calls `done`.
    void drawOne(std::function<void()> done);
    void removeLast();

    bool eventFilter(QObject* watched, QEvent* event) override;

signals:
    void activeChanged(bool isActive);

private:
    void takeRulers();
    void begin(const SliceView& view, const QPointF& pixel);
    void finish(const SliceView& view);

    Session& session_;
    Scene& scene_;
    std::array<SliceView*, 3> views_;
    bool isActive_ = false;
    /// The ruler in hand, whose `to` follows the pointer.
    std::optional<std::size_t> held_;
    std::function<void()> done_;
};

} // namespace voxcaliper::ui
