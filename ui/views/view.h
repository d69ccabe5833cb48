#pragma once

#include "ui/views/layer_prop.h"

#include <QVTKOpenGLNativeWidget.h>

class vtkCamera;

namespace voxcaliper::ui {

/// A VTK view of the scene, with annotations painted over it and the gestures that all views share.
class View : public QVTKOpenGLNativeWidget {
    Q_OBJECT

public:
    explicit View(const Scene& scene);
    ~View() override;

    /// Asks for a new picture. The grid draws all stale views together.
    void invalidate();
    bool isStale() const { return isStale_ && isVisible(); }
    virtual void redraw();
    /// Shows the whole image.
    virtual void fit() = 0;

    /// Drawn anew at `scale` times the size in logical pixels, annotations included.
    QImage capture(double scale);
    virtual void annotate(QPainter& painter) const = 0;

signals:
    void invalidated();
    void maximiseToggled();

protected:
    const Scene& scene() const { return scene_; }
    vtkRenderer& renderer() const;
    vtkCamera& camera() const;
    LayerProp::Settings& settings() const { return layers_->settings(); }
    void drawAt(double pixelRatio);

    /// Called before every picture.
    virtual void aimCamera() = 0;
    virtual void pan(const QPointF& pixels) = 0;
    virtual void zoom(double factor, const QPointF& about) = 0;
    /// The left button went down, or moved by `step`.
    virtual void drag(const QPointF& position, const QPointF& step) = 0;
    /// Wheel notches or arrow keys, upwards.
    virtual void scroll(int notches, const QPointF& about) = 0;

    bool event(QEvent* event) override;
    void paintGL() override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    const Scene& scene_;
    vtkNew<vtkRenderer> renderer_;
    vtkNew<LayerProp> layers_;
    QWidget* annotations_;
    QPointF pressedAt_;
    QPointF lastPosition_;
    int wheelRemainder_ = 0;
    bool isSpaceDown_ = false;
    bool isStale_ = true;
};

} // namespace voxcaliper::ui
