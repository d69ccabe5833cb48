#include "ui/views/slice_view.h"

#include "ui/views/label_outlines.h"
#include "ui/views/marks.h"
#include "ui/views/shape_painter.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

#include <vtkCamera.h>

namespace voxcaliper::ui {

SliceView::SliceView(const Scene& scene, Plane plane) : View(scene), plane_(plane) {
    camera().ParallelProjectionOn();
    setCursor(Qt::CrossCursor);
}

void SliceView::fit() {
    setFraming({});
}

void SliceView::setFraming(const Cameras::Slice& framing) {
    framing_ = framing;
    invalidate();
}

void SliceView::setRole(Plane plane, Scans scans, const std::optional<Vec3>& pin) {
    if (std::tie(plane, scans, pin) != std::tie(plane_, scans_, pin_)) {
        std::tie(plane_, scans_, pin_) = std::tie(plane, scans, pin);
        invalidate();
    }
}

PlaneAxes SliceView::axes() const {
    const std::optional<Normals>& normals = scene().viewing.normals;
    return normals ? axesOf(scene().grid, plane_, normals->at(static_cast<int>(plane_)))
                   : axesOf(scene().grid, plane_);
}

Vec3 SliceView::stepAcross() const {
    const Geometry& grid = scene().grid;
    const auto place = static_cast<int>(plane_);
    const bool runsBack = dot(uprightNormals(grid).at(place), grid.axes.at(axes().sliceAxis)) < 0;
    const Vec3 normal = scene().normals().at(place);
    return normal * (distanceAcross(grid, normal) * (runsBack ? -1 : 1));
}

// By the upright plane, so that turning does not zoom.
double SliceView::unitsPerPixel() const {
    const PlaneAxes upright = axesOf(scene().grid, plane_);
    constexpr double filledShare = 0.94;
    const std::array<Vec3, 8> corners = scene().grid.corners();
    const Vec3 diagonal = corners.back() - corners.front();
    return std::max(std::abs(dot(diagonal, upright.right)) / width(),
                    std::abs(dot(diagonal, upright.up)) / height()) /
           (filledShare * framing_.magnification);
}

Vec3 SliceView::centre() const {
    const Vec3 normal = cross(axes().right, axes().up);
    const Vec3 middle = scene().grid.centre() + framing_.offset;
    return middle + normal * dot(pin_.value_or(scene().crosshair) - middle, normal);
}

Slice SliceView::slice() const {
    const Viewing& viewing = scene().viewing;
    return {this,
            scene().grid,
            axes(),
            centre(),
            QRectF(rect()).center(),
            unitsPerPixel(),
            rect(),
            viewing.slab == Slab::Off ? 0 : viewing.slabThickness};
}

std::optional<Pointer> SliceView::pointerOf(const QEvent& event) const {
    using enum Pointer::Phase;
    if (event.type() == QEvent::Leave) {
        return Pointer{.phase = Leave, .plane = slice()};
    }
    const auto* mouse = dynamic_cast<const QMouseEvent*>(&event);
    if (mouse == nullptr) {
        return std::nullopt;
    }
    const Pointer::Phase phase = event.type() == QEvent::MouseButtonPress      ? Press
                                 : event.type() == QEvent::MouseButtonDblClick ? DoublePress
                                 : event.type() == QEvent::MouseButtonRelease  ? Release
                                                                               : Move;
    if (phase != Move &&
        (mouse->button() != Qt::LeftButton || (phase != Release && isPanKeyDown()))) {
        return std::nullopt;
    }
    const Slice plane = slice();
    return Pointer{phase,
                   mouse->buttons().testFlag(Qt::LeftButton) && !isPanKeyDown(),
                   mouse->modifiers(),
                   mouse->position(),
                   plane.positionAt(mouse->position()),
                   plane.normal() * -1,
                   plane};
}

// On the screen, the picture has the balls already.
void SliceView::paintShapesOver(QPainter& painter, const Slice& slice) const {
    for (const auto& [shapes, opacity, selected] : scene().shapes) {
        painter.save();
        painter.setOpacity(opacity);
        if (shapes->form != Shapes::Form::Labels &&
            (shapes->form != Shapes::Form::Balls || !scene().showsAids)) {
            paintShapes(painter, slice, *shapes, !scene().showsAids);
        }
        if (!selected.empty() && scene().showsAids) {
            paintSelected(painter, slice, *shapes, selected);
        }
        painter.restore();
    }
}

Patch SliceView::sight() const {
    const Slice shown = slice();
    std::vector<Vec3> corners;
    corners.reserve(8);
    for (int bits = 0; bits < 8; ++bits) {
        const auto [x, y, z] =
            Bounds{{0, 0, -0.5}, {1.0 * width(), 1.0 * height(), 0.5}}.corner(bits);
        corners.push_back(shown.positionAt({x, y}) + shown.normal() * (z * shown.thickness));
    }
    return patchAround(scene().grid, corners, voxelCount(scene().grid.size), maxAxisLength);
}

void SliceView::aim(Shot& shot) {
    shot.sight = sight();
    shot.scans = scans_;
    const double halfHeight = unitsPerPixel() * height() / 2;
    camera().SetFocalPoint(centre().data());
    camera().SetPosition((centre() + cross(axes().right, axes().up) * halfHeight).data());
    camera().SetViewUp(axes().up.data());
    camera().SetParallelScale(halfHeight);
    camera().SetClippingRange(halfHeight / 2, 2 * halfHeight);
}

std::optional<Shot> SliceView::coarseShot() {
    constexpr double quickSamples = 4;
    const double samples = slice().thickness / length(stepAcross());
    return samples > quickSamples
               ? std::optional(shotAt(std::max(std::sqrt(quickSamples / samples), 0.15)))
               : std::nullopt;
}

void SliceView::paintPanel(QPainter& painter, const Panel& panel) {
    const Geometry& grid = scene().grid;
    resize(panel.size);
    framing_ = {panel.centre - grid.centre()};
    framing_.magnification = unitsPerPixel() / panel.unitsPerPixel;
    Shot shot = shotAt(panel.scale);
    shot.leavesOutlines = true;
    shot.background = {};
    painter.drawImage(QRectF(rect()), picture(shot));
    const Slice shown = slice();
    for (const SceneLayer& layer : scene().layers) {
        if (layer.hasOutlines()) {
            paintOutlines(painter, shown, layer);
        }
    }
    paintShapesOver(painter, shown);
    paintRulers(painter, shown, rulersOf(scene().preview->document.item()));
    paintAngles(painter, shown, anglesOf(scene().preview->document.item()));
    if (panel.hasDirections && grid.isAnatomical) {
        paintEdgeLetters(painter, rect(), axes(), false);
    }
    if (panel.hasDirections && grid.isVolume()) {
        paintText(painter, QRectF(rect()).adjusted(0, 8, -10, 0), Qt::AlignRight | Qt::AlignTop,
                  title(false));
    }
    paintScanName(painter);
    if (panel.hasScaleBar) {
        paintScaleBar(painter, rect(), unitsPerPixel(), grid.unit);
    }
}

QString SliceView::title(bool hasNumber) const {
    const Geometry& grid = scene().grid;
    const Viewing& viewing = scene().viewing;
    QStringList parts{QString::fromStdString(nameOf(grid, plane_))};
    if (const Facing facing = slice().facing();
        facing.isOblique() || facing.axis != axes().sliceAxis) {
        const double cosine =
            dot(slice().normal(), uprightNormals(grid).at(static_cast<int>(plane_)));
        parts << tr("oblique %1\u00b0")
                     .arg(qRound(qRadiansToDegrees(std::acos(std::clamp(cosine, -1.0, 1.0)))));
    } else if (hasNumber) {
        parts << QString("%1 / %2")
                     .arg(qRound(grid.indexOf(centre()).at(facing.axis)))
                     .arg(grid.size.at(facing.axis) - 1);
    }
    if (viewing.slab != Slab::Off && (!pin_ || !hasNumber || pos().isNull())) {
        parts << QStringList{{}, tr("MIP"), tr("MinIP"), tr("Mean")}.at(
                     static_cast<int>(viewing.slab)) +
                     ' ' + formatQuantity(viewing.slabThickness, grid.unit, 3);
    }
    return parts.join("  ");
}

void SliceView::paintScanName(QPainter& painter) const {
    const std::vector<SceneLayer>& layers = scene().layers;
    const auto second = std::ranges::find(layers, true, &SceneLayer::isSecondScan);
    if (second != layers.end() && (scans_ == Scans::First || scans_ == Scans::Second)) {
        paintText(painter, QRectF(rect()).adjusted(0, 0, -10, -8), Qt::AlignRight | Qt::AlignBottom,
                  QString::fromStdString(
                      nameInComparison(scans_ == Scans::Second ? *second : layers.front())));
    }
}

bool SliceView::showsCrosshair() const {
    return scene().grid.isVolume()
               ? scene().showsCrosshair && slice().holds(scene().grid.indexOf(scene().crosshair))
               : scene().showsCrosshair && (scans_ == Scans::First || scans_ == Scans::Second);
}

std::array<Hair, 2> SliceView::hairs() const {
    const Slice own = slice();
    std::array<Hair, 2> both{};
    for (int i = 0; i < 2; ++i) {
        const int other = (static_cast<int>(plane_) + 1 + i) % 3;
        const Vec3 line = cross(own.normal(), scene().normals().at(other));
        both.at(i) = {static_cast<Plane>(other),
                      {dot(line, own.axes.right), -dot(line, own.axes.up)},
                      own.thickness / 2 / own.unitsPerPixel};
    }
    return both;
}

std::vector<std::pair<QPointF, Plane>> SliceView::handles() const {
    std::vector<std::pair<QPointF, Plane>> all;
    const double reach = 0.36 * std::min(width(), height());
    for (const Hair& hair : hairs()) {
        for (const double side : {-reach, reach}) {
            if (!pin_ && scene().grid.isVolume() && showsCrosshair()) {
                all.emplace_back(pixelOf(scene().crosshair) + hair.direction * side, hair.plane);
            }
        }
    }
    return all;
}

bool SliceView::isOnHandle(const QPointF& pixel) const {
    return std::ranges::any_of(
        handles(), [&](const auto& handle) { return QLineF(handle.first, pixel).length() < 8; });
}

bool SliceView::isForHandle(const QEvent& event) const {
    const auto* mouse = dynamic_cast<const QMouseEvent*>(&event);
    if (mouse == nullptr) {
        return false;
    }
    const bool isFree = event.type() == QEvent::MouseButtonPress
                            ? mouse->button() == Qt::LeftButton
                            : event.type() == QEvent::MouseMove && !mouse->buttons();
    return isTurning_ || isCropping() ||
           (isFree && (isOnHandle(mouse->position()) || isOnCropGrip(mouse->position())));
}

void SliceView::reveal(const Vec3& position) {
    if (!QRectF(rect()).adjusted(20, 20, -20, -20).contains(pixelOf(position)) &&
        framing_.magnification > 1) {
        pan(QRectF(rect()).center() - pixelOf(position));
    }
}

void SliceView::annotate(QPainter& painter) const {
    const Geometry& grid = scene().grid;
    const Slice shown = slice();
    paintShapesOver(painter, shown);

    if (scene().user != nullptr) {
        scene().user->paint(painter, shown);
    }
    if (showsCrosshair()) {
        paintCrosshair(painter, rect(), pixelOf(scene().crosshair), hairs());
    }
    for (const auto& [pixel, plane] : handles()) {
        if (isHovered_) {
            paintHandle(painter, pixel, plane);
        }
    }
    paintCropBox(painter);
    if (grid.isVolume()) {
        paintTitle(painter, title(), colourOf(plane_));
    }
    paintScanName(painter);
    if (const auto& preview = scene().preview; preview && preview->measuredBox) {
        paintDashedBox(painter, slice(), *preview->measuredBox);
    }
    if (const auto& glimpse = scene().glimpse;
        (glimpse && !glimpse->isExact) || (scene().preview && scene().preview->isDraft)) {
        const Glimpse::Part* part = glimpse ? glimpse->partFor(sight()) : nullptr;
        paintText(painter, QRectF(rect()).adjusted(0, 8, -10, 0), Qt::AlignRight | Qt::AlignTop,
                  part != nullptr && part->isCoarse ? tr("Provisional, low resolution")
                                                    : tr("Provisional"));
    }
    // A light box has them once.
    if (grid.isAnatomical && (!pin_ || pos().isNull())) {
        paintEdgeLetters(painter, rect(), axes(),
                         painter.fontMetrics().horizontalAdvance(title()) + 44 < width() / 2);
    }
    if (!pin_ || pos().isNull()) {
        paintScaleBar(painter, rect(), unitsPerPixel(), grid.unit);
    }
}

void SliceView::pan(const QPointF& pixels) {
    framing_.offset = framing_.offset + positionAt({}) - positionAt(pixels);
    invalidate();
    emit framingChanged();
}

void SliceView::zoom(double factor, const QPointF& about) {
    constexpr double smallest = 0.1;
    const auto largest = 4 * static_cast<double>(std::ranges::max(scene().grid.size));
    const Vec3 anchor = positionAt(about);
    framing_.magnification = std::clamp(framing_.magnification * factor, smallest, largest);
    framing_.offset = framing_.offset + anchor - positionAt(about);
    invalidate();
    emit framingChanged();
}

void SliceView::drag(const QPointF& position, const QPointF& step) {
    isTurning_ = step.isNull() ? isOnHandle(position) : isTurning_;
    const QPointF middle = pixelOf(scene().crosshair);
    if (!isTurning_) {
        emit crosshairWanted(positionAt(position));
    } else if (!isClick()) {
        emit turned(qDegreesToRadians(QLineF(middle, position - step).angleTo({middle, position})));
    }
}

void SliceView::mouseReleaseEvent(QMouseEvent* event) {
    View::mouseReleaseEvent(event);
    if (std::exchange(isTurning_, false) && isClick()) {
        emit crosshairWanted(positionAt(event->position()));
    }
}

void SliceView::scroll(int notches, const QPointF& about) {
    const Geometry& grid = scene().grid;
    if (!grid.isVolume()) {
        zoom(std::pow(1.2, notches), about);
        return;
    }
    emit scrolled(notches);
    if (underMouse()) {
        emit hovered(positionAt(about));
    }
}

void SliceView::mouseMoveEvent(QMouseEvent* event) {
    if (!std::exchange(isHovered_, true)) {
        invalidateAnnotations();
    }
    View::mouseMoveEvent(event);
    if (event->modifiers().testFlag(Qt::ShiftModifier) && !isTurning_ && !isCropping()) {
        emit crosshairWanted(positionAt(event->position()));
    }
    const bool isOnOne = isTurning_ || isOnHandle(event->position());
    setCursor(isOnOne                           ? Qt::OpenHandCursor
              : isOnCropGrip(event->position()) ? Qt::SizeAllCursor
                                                : Qt::CrossCursor);
    setToolTip(isOnOne ? tr("Drag to turn the other two planes.") : "");
    emit hovered(positionAt(event->position()));
}

void SliceView::leaveEvent(QEvent* /*event*/) {
    isHovered_ = false;
    invalidateAnnotations();
    emit hovered(std::nullopt);
}

} // namespace voxcaliper::ui
