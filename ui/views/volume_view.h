#pragma once

#include "ui/views/view.h"

#include <QTimer>

namespace voxcaliper::ui {

/// The layers ray cast inside the image's outline, and cut open by a plane.
class VolumeView : public View {
    Q_OBJECT

public:
    /// With software OpenGL it draws coarsely at first, and finely once the hand rests.
    VolumeView(const Scene& scene, bool isSoftware);
    ~VolumeView() override;

    /// Removes the side that faces the camera. `share` runs from 0 to 1 along the voxel axis.
    void cut(std::optional<Plane> plane, double share);
    bool isCoarse() const { return isCoarse_ && isVisible(); }
    /// Call when a frame has been presented.
    void refineAtRest();

    void fit() override;
    Cameras::Volume pose() const;
    void setPose(const Cameras::Volume& pose);

signals:
    void lassoDrawn(const voxcaliper::ui::Lasso& lasso);

protected:
    Shot shotForScreen() override;
    void annotate(QPainter& painter) const override;
    void aim(Shot& shot) override;
    void pan(const QPointF& pixels) override;
    void zoom(double factor, const QPointF& about) override;
    void drag(const QPointF& position, const QPointF& step) override;
    void scroll(int notches, const QPointF& about) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    double radius() const;
    void turn(const QPointF& step);
    /// As the camera is now.
    decltype(Lasso::pixelOf) projection() const;
    /// The camera's right and up.
    std::pair<Vec3, Vec3> screenAxes() const;

    bool isSoftware_;
    bool isCoarse_ = false;
    bool isRefining_ = false;
    QTimer refine_;
    std::optional<Plane> cutPlane_;
    double cutShare_ = 0.5;
    QPolygonF lasso_;
};

} // namespace voxcaliper::ui
