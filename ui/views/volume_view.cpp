#include "ui/views/volume_view.h"

#include "ui/views/annotations.h"
#include "ui/views/shape_painter.h"

#include <QGuiApplication>
#include <QKeyEvent>

#include <vtkCamera.h>

#include <numbers>

namespace voxcaliper::ui {

namespace {

constexpr int raySamples = 700;
constexpr int softwareRaySamples = 220;
constexpr int coarseRaySamples = 90;
constexpr double coarsePixelRatio = 0.3;
constexpr double viewAngleDegrees = 24;
constexpr double halfViewAngle = viewAngleDegrees / 360 * std::numbers::pi;

} // namespace

VolumeView::VolumeView(const Scene& scene, bool isSoftware) : View(scene), isSoftware_(isSoftware) {
    refine_.setInterval(300);
    connect(&refine_, &QTimer::timeout, this, [this] {
        if (QGuiApplication::mouseButtons() == Qt::NoButton) {
            refine_.stop();
            isRefining_ = true;
            invalidate();
        }
    });
}

VolumeView::~VolumeView() = default;

void VolumeView::cut(std::optional<Plane> plane, double share) {
    cutPlane_ = plane;
    cutShare_ = share;
    invalidate();
}

Shot VolumeView::shotForScreen() {
    refine_.stop();
    isCoarse_ = isSoftware_ && !std::exchange(isRefining_, false);
    if (!isCoarse_) {
        return View::shotForScreen();
    }
    Shot shot = shotAt(coarsePixelRatio);
    shot.raySamples = coarseRaySamples;
    return shot;
}

void VolumeView::refineAtRest() {
    if (isCoarse_ && !isRefining_ && !refine_.isActive()) {
        refine_.start();
    }
}

double VolumeView::radius() const {
    return length(scene().grid.corners().front() - scene().grid.centre());
}

std::pair<Vec3, Vec3> VolumeView::screenAxes() const {
    Vec3 forward{};
    Vec3 up{};
    camera().GetDirectionOfProjection(forward.data());
    camera().GetViewUp(up.data());
    return {cross(forward, up), up};
}

void VolumeView::fit() {
    const Geometry& grid = scene().grid;
    const PlaneAxes front = axesOf(grid, Plane::Coronal);
    const Vec3 eye = cross(front.right, front.up) * 0.72 + front.right * 0.33 + front.up * 0.61;
    camera().SetViewAngle(viewAngleDegrees);
    camera().SetFocalPoint(grid.centre().data());
    camera().SetPosition((grid.centre() + eye).data());
    camera().SetViewUp(front.up.data());
    camera().OrthogonalizeViewUp();
    // As near as keeps every corner in the view.
    const auto [right, up] = screenAxes();
    double distance = 0;
    for (const Vec3& corner : grid.corners()) {
        const Vec3 ray = corner - grid.centre();
        const double reach = 1.04 * std::max(std::abs(dot(ray, right)), std::abs(dot(ray, up)));
        distance = std::max(distance, reach / std::tan(halfViewAngle) + dot(ray, eye));
    }
    camera().Dolly(camera().GetDistance() / distance);
    invalidate();
}

Cameras::Volume VolumeView::pose() const {
    Cameras::Volume pose;
    camera().GetPosition(pose.position.data());
    camera().GetFocalPoint(pose.focus.data());
    camera().GetViewUp(pose.up.data());
    return pose;
}

void VolumeView::setPose(const Cameras::Volume& pose) {
    camera().SetPosition(pose.position.data());
    camera().SetFocalPoint(pose.focus.data());
    camera().SetViewUp(pose.up.data());
    invalidate();
}

void VolumeView::aim(Shot& shot) {
    const Geometry& grid = scene().grid;
    Vec3 eye{};
    Vec3 forward{};
    camera().GetPosition(eye.data());
    camera().GetDirectionOfProjection(forward.data());
    double reach = radius();
    for (const SceneLayer& layer : scene().layers) {
        for (const Vec3& corner : layer.geometry.corners()) {
            reach = std::max(reach, length(corner - grid.centre()));
        }
    }
    const double depth = dot(grid.centre() - eye, forward);
    camera().SetClippingRange(std::max(depth - 1.1 * reach, radius() / 100),
                              std::max(depth, 0.0) + 1.1 * reach);
    camera().SetUseHorizontalViewAngle(width() < height() ? 1 : 0);

    shot.isRayCast = true;
    if (cutPlane_) {
        const int axis = axesOf(grid, *cutPlane_).sliceAxis;
        Vec3 index = grid.indexOf(grid.centre());
        index.at(axis) = cutShare_ * static_cast<double>(grid.size.at(axis)) - 0.5;
        shot.cutPoint = grid.positionOf(index);
        shot.cutNormal = grid.axes.at(axis) * (dot(grid.axes.at(axis), forward) < 0 ? 1 : -1);
    }
    shot.raySamples = isSoftware_ ? softwareRaySamples : raySamples;
}

decltype(Lasso::pixelOf) VolumeView::projection() const {
    const std::pair<Vec3, Vec3> axes = screenAxes();
    const double focalPixels = std::min(width(), height()) / (2 * std::tan(halfViewAngle));
    return [=, eye = pose().position, nearest = radius() / 100,
            middle = QRectF(rect()).center()](const Vec3& position) -> std::optional<QPointF> {
        const auto& [right, up] = axes;
        const Vec3 ray = position - eye;
        const double depth = dot(ray, cross(up, right));
        if (depth < nearest) {
            return std::nullopt;
        }
        return middle + QPointF(dot(ray, right), -dot(ray, up)) * (focalPixels / depth);
    };
}

void VolumeView::annotate(QPainter& painter) const {
    const auto [right, up] = screenAxes();
    for (const SceneShapes& each : scene().shapes) {
        paintWires(painter, scene().grid, *each.shapes, projection());
    }
    if (!lasso_.isEmpty()) {
        paintLasso(painter, lasso_);
    }

    paintTitle(painter, accessibleName(), QColor(110, 150, 235));
    paintTriad(painter, rect(), scene().grid, right, up);
}

void VolumeView::pan(const QPointF& pixels) {
    const auto [right, up] = screenAxes();
    const double unitsPerPixel =
        2 * camera().GetDistance() * std::tan(halfViewAngle) / std::min(width(), height());
    const Vec3 shift = (up * pixels.y() - right * pixels.x()) * unitsPerPixel;
    Vec3 eye{};
    Vec3 focus{};
    camera().GetPosition(eye.data());
    camera().GetFocalPoint(focus.data());
    camera().SetPosition((eye + shift).data());
    camera().SetFocalPoint((focus + shift).data());
    invalidate();
}

void VolumeView::zoom(double factor, const QPointF& /*about*/) {
    const double distance = camera().GetDistance();
    camera().Dolly(distance / std::clamp(distance / factor, radius() / 10, radius() * 40));
    invalidate();
}

void VolumeView::drag(const QPointF& position, const QPointF& step) {
    if (scene().user != nullptr && scene().user->wantsLasso()) {
        lasso_ << position;
        invalidateAnnotations();
    } else {
        turn(step);
    }
}

void VolumeView::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && !lasso_.isEmpty()) {
        invalidateAnnotations();
        emit lassoDrawn({std::exchange(lasso_, {}), projection()});
    }
}

void VolumeView::turn(const QPointF& step) {
    constexpr double degreesPerPixel = 0.5;
    if (!step.isNull()) {
        camera().Azimuth(-degreesPerPixel * step.x());
        camera().Elevation(std::clamp(degreesPerPixel * step.y(), -80.0, 80.0));
        camera().OrthogonalizeViewUp();
        invalidate();
    }
}

void VolumeView::scroll(int notches, const QPointF& about) {
    zoom(std::pow(1.15, notches), about);
}

void VolumeView::keyPressEvent(QKeyEvent* event) {
    constexpr double pixelsPerKey = 20;
    const std::map<int, QPointF> turns{{Qt::Key_Left, {-1, 0}},
                                       {Qt::Key_Right, {1, 0}},
                                       {Qt::Key_Up, {0, -1}},
                                       {Qt::Key_Down, {0, 1}}};
    if (const auto way = turns.find(event->key()); way != turns.end()) {
        turn(way->second * pixelsPerKey);
    } else {
        View::keyPressEvent(event);
    }
}

} // namespace voxcaliper::ui
