#pragma once

#include "ui/views/scene.h"
#include "ui/views/shot.h"

#include <QWidget>

#include <vtkNew.h>

namespace voxcaliper::ui {

class Canvas;

/// A view of the scene, with its camera, its annotations and the gestures that all views share. The
/// widget holds its place and takes its input; the canvas shows its picture.
class View : public QWidget {
    Q_OBJECT

public:
    explicit View(const Scene& scene);
    ~View() override;

    /// Asks for a new picture.
    void invalidate();
    /// Asks for new annotations over the same picture.
    void invalidateAnnotations() { emit invalidated(); }
    /// Shows the whole image.
    virtual void fit() = 0;

    bool isPanKeyDown() const { return isSpaceDown_; }

    /// Drawn anew at `scale` times the size in logical pixels, annotations included.
    QImage capture(double scale);
    QImage captureWithLegend(double scale);
    /// A picture to publish.
    virtual QImage figure() { return captureWithLegend(3); }

    void attach(Canvas& canvas) { canvas_ = &canvas; }
    /// For the screen. Nothing while the last one taken still holds.
    std::optional<Shot> takeShot();
    void annotateOn(QImage& image) const;

signals:
    void invalidated();

    void maximiseToggled();

protected:
    const Scene& scene() const { return scene_; }
    vtkCamera& camera() const { return *camera_; }
    Shot shotAt(double pixelRatio);
    /// As `capture`, without annotations.
    /// Lines are `lineScale` times as wide as on the screen.
    QImage picture(double scale, double lineScale);
    void preparePainter(QPainter& painter) const;
    virtual Shot shotForScreen() { return shotAt(devicePixelRatio()); }

    virtual void annotate(QPainter& painter) const = 0;
    /// Aims the camera, and fills in what is particular to the view.
    virtual void aim(Shot& shot) = 0;
    virtual void pan(const QPointF& pixels) = 0;
    virtual void zoom(double factor, const QPointF& about) = 0;
    /// The left button went down, or moved by `step`.
    virtual void drag(const QPointF& position, const QPointF& step) = 0;
    /// Wheel notches or arrow keys, upwards.
    virtual void scroll(int notches, const QPointF& about) = 0;

    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    const Scene& scene_;
    vtkNew<vtkCamera> camera_;
    Canvas* canvas_ = nullptr;
    QPointF pressedAt_;
    QPointF lastPosition_;
    int wheelRemainder_ = 0;
    bool isSpaceDown_ = false;
    bool isStale_ = true;
};

} // namespace voxcaliper::ui
