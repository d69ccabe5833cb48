#pragma once

#include "ui/views/view.h"

namespace voxcaliper::ui {

/// The slice through the crosshair, or a 2D image.
class SliceView : public View {
    Q_OBJECT

public:
    SliceView(const Scene& scene, Plane plane);

    void fit() override;

    const Cameras::Slice& framing() const { return framing_; }
    void setFraming(const Cameras::Slice& framing);

    /// The whole slice with its shapes and bars, at its own resolution up to 4096 pixels.
    QImage figure() override;
    /// Pans to the position if that is out of sight.
    void reveal(const Vec3& position);

    double unitsPerPixel() const;
    QString title() const;
    PlaneAxes axes() const { return axesOf(scene().grid, plane_); }
    Slice slice() const;
    Vec3 positionAt(const QPointF& pixel) const { return slice().positionAt(pixel); }
    QPointF pixelOf(const Vec3& position) const { return slice().pixelOf(position); }
    /// Nothing for an event that is not of the left button or of a move, or that pans the view.
    std::optional<Pointer> pointerOf(const QEvent& event) const;

signals:
    void crosshairWanted(const voxcaliper::Vec3& position);
    /// Nothing when the pointer has left.
    void hovered(std::optional<voxcaliper::Vec3> position);

protected:
    void annotate(QPainter& painter) const override;
    void aim(Shot& shot) override;
    void pan(const QPointF& pixels) override;
    void zoom(double factor, const QPointF& about) override;
    void drag(const QPointF& position, const QPointF& step) override;
    void scroll(int notches, const QPointF& about) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    Vec3 centre() const;
    void paintShapesOver(QPainter& painter, const Slice& slice) const;

    Plane plane_;
    Cameras::Slice framing_;
};

} // namespace voxcaliper::ui
