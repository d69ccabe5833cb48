#pragma once

#include "ui/views/scene.h"
#include "ui/views/shot.h"

#include <QTimer>
#include <QWidget>

#include "ui/views/crop_box.h"
#include "ui/views/panel.h"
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
    /// For a view that is not on screen. All but the image itself is painted as lines and text.
    virtual void paintPanel(QPainter& painter, const Panel& panel) = 0;

    void attach(Canvas& canvas) { canvas_ = &canvas; }
    /// For the screen. Nothing while the last one taken still holds.
    std::optional<Shot> takeShot();
    void annotateOn(QImage& image) const;
    /// With software OpenGL, a costly view draws coarsely at first, and finely once the hand rests.
    bool isCoarse() const { return isCoarse_ && isVisible(); }
    /// Call when a frame has been presented.
    void refineAtRest();

signals:
    void invalidated();

    void maximiseToggled();
    void cropDragged(const voxcaliper::Bounds& box);

protected:
    const Scene& scene() const { return scene_; }
    vtkCamera& camera() const { return *camera_; }
    Shot shotAt(double pixelRatio);
    /// As `capture`, without annotations.
    QImage picture(const Shot& shot);
    void preparePainter(QPainter& painter) const;
    /// For software OpenGL; nothing where the fine one is quick enough.
    virtual std::optional<Shot> coarseShot() = 0;
    virtual CropSketch cropSketch(const Bounds& box) const = 0;
    void paintCropBox(QPainter& painter) const;
    bool isOnCropGrip(const QPointF& pixel) const;
    bool isCropping() const { return cropping_.has_value(); }
    /// Whether the pointer has stayed where a button went down.
    bool isClick() const { return !hasMoved_; }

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
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    void refine();

    const Scene& scene_;
    vtkNew<vtkCamera> camera_;
    Canvas* canvas_ = nullptr;
    QPointF pressedAt_;
    QPointF lastPosition_;
    int wheelRemainder_ = 0;
    bool isSpaceDown_ = false;
    bool isStale_ = true;
    bool hasMoved_ = false;
    bool isCoarse_ = false;
    bool isRefining_ = false;
    QTimer refine_;
    /// The handle in hand, and the box when it was taken.
    std::optional<std::pair<CropGrip, Bounds>> cropping_;
};

} // namespace voxcaliper::ui
