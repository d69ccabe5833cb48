#pragma once

#include "ui/views/view.h"

#include "ui/views/picking.h"

namespace voxcaliper::ui {

/// The layers as surfaces or ray cast, within the crop box and cut open by a plane.
class VolumeView : public View {
    Q_OBJECT

public:
    explicit VolumeView(const Scene& scene);
    ~VolumeView() override;

    /// Removes the side that faces the camera. `share` runs from 0 to 1 along the voxel axis.
    void cut(std::optional<Plane> plane, double share);

    void fit() override;
    /// Until the user moves the camera, it keeps the surfaces in the picture.
    void followSurfaces();
    void paintPanel(QPainter& painter, const Panel& panel) override;
    /// Nothing behind the camera.
    std::optional<QPointF> pixelOf(const Vec3& position) const { return projection()(position); }
    Cameras::Volume pose() const;
    void setPose(const Cameras::Volume& pose);

signals:
    void lassoDrawn(const voxcaliper::ui::Lasso& lasso);
    void picked(const voxcaliper::ui::Pick& pick);
    void menuWanted(const std::optional<voxcaliper::ui::Pick>& pick, const QPoint& where);

protected:
    std::optional<Shot> coarseShot() override;
    CropSketch cropSketch(const Bounds& box) const override {
        return sketchOf(box, scene().grid, projection());
    }
    void annotate(QPainter& painter) const override;
    void aim(Shot& shot) override;
    void pan(const QPointF& pixels) override;
    void zoom(double factor, const QPointF& about) override;
    void drag(const QPointF& position, const QPointF& step) override;
    void scroll(int notches, const QPointF& about) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    bool castsRays() const;
    double radius() const;
    void turn(const QPointF& step);
    /// Looks at their middle, from as near as keeps them all in the view.
    /// `room` is its size, with 1 for the shorter side.
    void frame(std::span<const Vec3> positions, const QSizeF& room);
    Sight sightAt(const QPointF& pixel) const;
    void paintLines(QPainter& painter) const;
    /// As the camera is now.
    decltype(Lasso::pixelOf) projection() const;
    /// The camera's right and up.
    std::pair<Vec3, Vec3> screenAxes() const;

    /// Whether the user has moved the camera since it was fitted, and what it was fitted to.
    bool isPosed_ = false;
    std::optional<Bounds> framed_;
    std::vector<Ref> framedLayers_;
    std::optional<Plane> cutPlane_;
    double cutShare_ = 0.5;
    QPolygonF lasso_;
};

} // namespace voxcaliper::ui
