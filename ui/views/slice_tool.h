#pragma once

#include "ui/views/scene.h"

#include <QObject>
#include <QPointF>

class QMouseEvent;

namespace voxcaliper::ui {

class Session;
class SliceView;

/// While it is on, it gets keys before the slice views do, and the mouse too if they show the image
/// that its edits would go to.
class SliceTool : public QObject {
    Q_OBJECT

public:
    using Views = std::array<SliceView*, 3>;

    bool eventFilter(QObject* watched, QEvent* event) override;

signals:
    /// The user is done with the mode.
    void finished();

protected:
    SliceTool(Session& session, Scene& scene, const Views& views, QObject* parent);

    virtual bool isOn() const = 0;
    /// These return whether the view is to be kept from seeing the event.
    virtual bool takeKey(int key) = 0;
    virtual bool takeMouse(SliceView& view, const QMouseEvent& event) = 0;

    void redrawViews() const;

    Session& session_;
    Scene& scene_;
    Views views_;
};

} // namespace voxcaliper::ui
