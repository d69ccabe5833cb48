#pragma once

#include "ui/views/annotations.h"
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

    void paintPanel(QPainter& painter, const Panel& panel) override;

    /// For the views that a layout fills. One that is pinned shows the slice through that place,
    /// wherever the crosshair is.
    void setRole(Plane plane, Scans scans, const std::optional<Vec3>& pin = {});
    Plane plane() const { return plane_; }
    Scans scans() const { return scans_; }
    /// To the next slice.
    Vec3 stepAcross() const;
    /// Pans until the position lies at the pixel.
    void hold(const Vec3& position, const QPointF& pixel) { pan(pixel - pixelOf(position)); }
    /// Pans to the position if that is out of sight.
    void reveal(const Vec3& position);

    double unitsPerPixel() const;
    QString title(bool hasNumber = true) const;
    PlaneAxes axes() const;
    Slice slice() const;
    /// The box of voxels that it shows.
    Patch sight() const;
    Vec3 positionAt(const QPointF& pixel) const { return slice().positionAt(pixel); }
    QPointF pixelOf(const Vec3& position) const { return slice().pixelOf(position); }
    /// Nothing for an event that is not of the left button or of a move, or that pans the view.
    std::optional<Pointer> pointerOf(const QEvent& event) const;

    /// A handle of the crosshair or of the crop box comes before any tool.
    bool isForHandle(const QEvent& event) const;

signals:
    void crosshairWanted(const voxcaliper::Vec3& position);
    void scrolled(int slices);
    void framingChanged();
    /// The crosshair, anticlockwise.
    void turned(double radians);
    /// Nothing when the pointer has left.
    void hovered(std::optional<voxcaliper::Vec3> position);

protected:
    std::optional<Shot> coarseShot() override;
    CropSketch cropSketch(const Bounds& box) const override { return sketchOf(box, slice()); }
    void annotate(QPainter& painter) const override;
    void aim(Shot& shot) override;
    void pan(const QPointF& pixels) override;
    void zoom(double factor, const QPointF& about) override;
    void drag(const QPointF& position, const QPointF& step) override;
    void scroll(int notches, const QPointF& about) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    Vec3 centre() const;
    void paintShapesOver(QPainter& painter, const Slice& slice) const;
    /// Where it shows one image beside another.
    void paintScanName(QPainter& painter) const;
    bool showsCrosshair() const;
    std::array<Hair, 2> hairs() const;
    /// Those that turn the crosshair.
    std::vector<std::pair<QPointF, Plane>> handles() const;
    bool isOnHandle(const QPointF& pixel) const;

    Plane plane_;
    Scans scans_ = Scans::All;
    std::optional<Vec3> pin_;
    Cameras::Slice framing_;
    bool isHovered_ = false;
    bool isTurning_ = false;
};

} // namespace voxcaliper::ui
