#include "ui/views/volume_view.h"

#include "ui/views/annotations.h"
#include "ui/views/marks.h"
#include "ui/views/shape_painter.h"

#include <QKeyEvent>
#include <QPainter>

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

VolumeView::VolumeView(const Scene& scene) : View(scene) {
    camera().SetViewAngle(viewAngleDegrees);
}

VolumeView::~VolumeView() = default;

void VolumeView::cut(std::optional<Plane> plane, double share) {
    cutPlane_ = plane;
    cutShare_ = share;
    invalidate();
}

// Triangles cost the same however few the pixels are, so large surfaces give way to their voxels.
std::optional<Shot> VolumeView::coarseShot() {
    constexpr Index quickVertices = 300'000;
    Index vertices = 0;

    for (const SceneLayer& layer : scene().layers) {
        vertices += layer.mesh ? layer.mesh->vertexCount : 0;
    }
    Shot shot = shotAt(castsRays() || vertices > quickVertices ? coarsePixelRatio : 1);
    shot.raySamples = coarseRaySamples;
    shot.drawsMeshes = vertices <= quickVertices;
    shot.hasOcclusion = false;
    shot.maySharpen = false;
    return shot;
}

bool VolumeView::castsRays() const {
    return std::ranges::any_of(
        scene().layers, [](const SceneLayer& layer) { return layer.isIn3d() && !layer.mesh; });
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
    setPose({grid.centre() + eye, grid.centre(), front.up});
    camera().OrthogonalizeViewUp();
    isPosed_ = false;
    framedLayers_.clear();
    for (const SceneLayer& layer : scene().layers) {
        if (layer.mesh) {
            framedLayers_.push_back(layer.ref);
        }
    }

    const Bounds whole = scene().viewing.crop.value_or(boundsOf(grid));
    // A first small stroke must not fill the view.
    const Bounds surfaces = castsRays() ? whole : scene().surfaceBounds().value_or(whole);
    const Vec3 middle = (surfaces.low + surfaces.high) * 0.5;
    const Vec3 least =
        grid.indexOf(grid.origin + (grid.axes[0] + grid.axes[1] + grid.axes[2]) * (radius() / 25));
    framed_ = surfaces.with({middle - least, middle + least});
    frame(cornersOf(*framed_, grid), {1, 1});
}

void VolumeView::followSurfaces() {
    const std::optional<Bounds> surfaces = scene().surfaceBounds();
    const bool areOthers = std::ranges::any_of(scene().layers, [&](const SceneLayer& layer) {
        return layer.mesh && std::ranges::count(framedLayers_, layer.ref) == 0;
    });
    const bool haveOutgrown = surfaces && framed_ && framed_->with(*surfaces) != *framed_;
    const bool areGone =
        !framedLayers_.empty() && std::ranges::any_of(scene().layers, [](const SceneLayer& layer) {
            return layer.isIn3d() && layer.isScan();
        });
    if (!isPosed_ &&
        (areOthers || haveOutgrown || (areGone && framed_ != boundsOf(scene().grid)))) {
        fit();
    }
}

void VolumeView::frame(std::span<const Vec3> positions, const QSizeF& room) {
    const auto [right, up] = screenAxes();
    const Vec3 eye = cross(right, up);
    Bounds around{positions.front(), positions.front()};
    for (const Vec3& position : positions) {
        around = around.with({position, position});
    }
    const Vec3 middle = (around.low + around.high) * 0.5;
    double distance = 0;
    for (const Vec3& position : positions) {
        const Vec3 ray = position - middle;
        const double reach = 1.04 * std::max(std::abs(dot(ray, right)) / room.width(),
                                             std::abs(dot(ray, up)) / room.height());
        distance = std::max(distance, reach / std::tan(halfViewAngle) + dot(ray, eye));
    }
    camera().SetFocalPoint(middle.data());
    camera().SetPosition((middle + eye * std::max(distance, radius() / 20)).data());
    invalidate();
}

void VolumeView::paintPanel(QPainter& painter, const Panel& panel) {
    resize(panel.size);
    setPose(panel.pose);
    camera().OrthogonalizeViewUp();
    if (!panel.framed.empty()) {
        frame(panel.framed, QSizeF(size()) / std::min(width(), height()));
    }
    // Software takes a second for the rays of one full frame.
    const bool isCostly = panel.isTurning && scene().isDrawnInSoftware && castsRays();
    Shot shot = shotAt(panel.scale * (isCostly ? 0.5 : 1));
    const bool hasProjection = std::ranges::any_of(scene().layers, [](const SceneLayer& layer) {
        return layer.isIn3d() && layer.palette->isProjection;
    });
    shot.background = panel.isOnWhite && !hasProjection ? Rgb{1, 1, 1} : Rgb{};
    painter.drawImage(QRectF(rect()), picture(shot));
    paintLines(painter);
    if (panel.hasDirections) {
        const auto [right, up] = screenAxes();
        paintTriad(painter, rect(), scene().grid, right, up);
    }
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
    isPosed_ = true;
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
    const Sight sight = sightAt({});
    shot.cutPoint = sight.cutPoint;
    shot.cutNormal = sight.cutNormal;
    shot.raySamples = scene().isDrawnInSoftware ? softwareRaySamples : raySamples;
    shot.hasOcclusion = scene().viewing.hasAmbientOcclusion;
}

Sight VolumeView::sightAt(const QPointF& pixel) const {
    const Geometry& grid = scene().grid;
    const auto [right, up] = screenAxes();
    const Vec3 forward = cross(up, right);
    const QPointF aside = (pixel - QRectF(rect()).center()) *
                          (2 * std::tan(halfViewAngle) / std::min(width(), height()));
    Sight sight{pose().position, normalised(forward + right * aside.x() - up * aside.y())};
    if (cutPlane_) {
        const int axis = axesOf(grid, *cutPlane_).sliceAxis;
        Vec3 index = grid.indexOf(grid.centre());
        index.at(axis) = cutShare_ * static_cast<double>(grid.size.at(axis)) - 0.5;
        sight.cutPoint = grid.positionOf(index);
        sight.cutNormal = grid.axes.at(axis) * (dot(grid.axes.at(axis), forward) < 0 ? 1 : -1);
    }
    return sight;
}

void VolumeView::paintLines(QPainter& painter) const {
    for (const SceneShapes& each : scene().shapes) {
        paintWires(painter, scene().grid, *each.shapes, projection());
    }
    if (scene().preview) {
        paintWires(painter, scene().grid, marksOf(scene().preview->document.item(), scene().grid),
                   projection());
    }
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
    paintLines(painter);
    paintCropBox(painter);
    if (!lasso_.isEmpty()) {
        paintLasso(painter, lasso_);
    }

    paintTitle(painter, accessibleName(), QColor(110, 150, 235));
    if (scene().glimpse) {
        paintText(painter, QRectF(rect()).adjusted(0, 8, -10, 0), Qt::AlignRight | Qt::AlignTop,
                  tr("Not yet updated"));
    }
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
    isPosed_ = true;
    invalidate();
}

void VolumeView::zoom(double factor, const QPointF& /*about*/) {
    const double distance = camera().GetDistance();
    camera().Dolly(distance / std::clamp(distance / factor, radius() / 50, radius() * 40));
    isPosed_ = true;
    invalidate();
}

void VolumeView::drag(const QPointF& position, const QPointF& step) {
    if (scene().user != nullptr && scene().user->wantsLasso()) {
        lasso_ << position;
        invalidateAnnotations();
    } else if (!isClick()) {
        turn(step);
    }
}

void VolumeView::mouseReleaseEvent(QMouseEvent* event) {
    const bool isPlainClick = isClick() && !isCropping() && !isPanKeyDown();
    View::mouseReleaseEvent(event);
    const bool isLeft = event->button() == Qt::LeftButton;
    if (isLeft && !lasso_.isEmpty()) {
        invalidateAnnotations();
        emit lassoDrawn({std::exchange(lasso_, {}), projection()});
    } else if (isPlainClick && event->button() == Qt::RightButton) {
        emit menuWanted(pickIn(scene(), sightAt(event->position())),
                        event->globalPosition().toPoint());
    } else if (const auto pick = isPlainClick && isLeft
                                     ? pickIn(scene(), sightAt(event->position()))
                                     : std::nullopt) {
        emit picked(*pick);
    }
}

void VolumeView::turn(const QPointF& step) {
    constexpr double degreesPerPixel = 0.5;
    if (!step.isNull()) {
        camera().Azimuth(-degreesPerPixel * step.x());
        camera().Elevation(std::clamp(degreesPerPixel * step.y(), -80.0, 80.0));
        camera().OrthogonalizeViewUp();
        isPosed_ = true;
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
