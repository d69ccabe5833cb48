#pragma once

#include "ui/views/layer_prop.h"

#include <QWidget>

class QOpenGLWindow;
class QVTKRenderWindowAdapter;
class vtkCamera;
class vtkGenericOpenGLRenderWindow;

namespace voxcaliper::ui {

/// A VTK view of the scene, with its annotations and the gestures that all views share. The widget
/// holds its place and takes its input; the canvas shows its picture.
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
    /// A picture to publish.
    virtual QImage figure() { return capture(3); }

    /// For the canvas, with its context current.
    void attach(QOpenGLWindow& canvas);
    void detach();
    /// Copies the picture, drawn anew only if it is stale, to these pixels from the bottom left.
    void showIn(const QRect& pixels);
    void annotateOn(QImage& image) const;

signals:
    void invalidated();

    void maximiseToggled();

protected:
    const Scene& scene() const { return scene_; }
    vtkRenderer& renderer() const;
    vtkCamera& camera() const;
    LayerProp::Settings& settings() const { return layers_->settings(); }
    void drawAt(double pixelRatio);
    /// As `capture`, without annotations.
    QImage picture(double scale);
    void preparePainter(QPainter& painter) const;
    /// Draws the picture for the screen.
    virtual void draw() { drawAt(devicePixelRatio()); }

    virtual void annotate(QPainter& painter) const = 0;
    /// Called before every picture.
    virtual void aimCamera() = 0;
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
    void resetVtkState();

    const Scene& scene_;
    vtkNew<vtkRenderer> renderer_;
    vtkNew<LayerProp> layers_;
    vtkNew<vtkGenericOpenGLRenderWindow> window_;
    QOpenGLWindow* canvas_ = nullptr;
    std::unique_ptr<QVTKRenderWindowAdapter> adapter_;
    QPointF pressedAt_;
    QPointF lastPosition_;
    int wheelRemainder_ = 0;
    bool isSpaceDown_ = false;
    bool isStale_ = true;
};

} // namespace voxcaliper::ui
