#include "ui/views/slice_view.h"

#include "ui/views/annotations.h"
#include "ui/views/box_marks.h"
#include "ui/views/example_tool.h"
#include "ui/views/object_marks.h"
#include "ui/views/paint_marks.h"
#include "ui/widgets.h"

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

bool SliceView::shows(const Ruler& ruler) const {
    const int axis = axes().sliceAxis;
    const double slice = scene().grid.indexOf(scene().crosshair).at(axis);
    return std::abs(ruler.from.at(axis) - slice) < 0.5 && std::abs(ruler.to.at(axis) - slice) < 0.5;
}

double SliceView::unitsPerPixel() const {
    constexpr double filledShare = 0.94;
    const std::array<Vec3, 8> corners = scene().grid.corners();
    const Vec3 diagonal = corners.back() - corners.front();
    return std::max(std::abs(dot(diagonal, axes().right)) / width(),
                    std::abs(dot(diagonal, axes().up)) / height()) /
           (filledShare * framing_.magnification);
}

Vec3 SliceView::centre() const {
    const Vec3& normal = scene().grid.axes.at(axes().sliceAxis);
    const Vec3 middle = scene().grid.centre() + framing_.offset;
    return middle + normal * dot(scene().crosshair - middle, normal);
}

Vec3 SliceView::positionAt(const QPointF& pixel) const {
    const QPointF fromCentre = (pixel - QRectF(rect()).center()) * unitsPerPixel();
    return centre() + axes().right * fromCentre.x() - axes().up * fromCentre.y();
}

QPointF SliceView::pixelOf(const Vec3& position) const {
    const Vec3 fromCentre = (position - centre()) * (1 / unitsPerPixel());
    return QRectF(rect()).center() +
           QPointF(dot(fromCentre, axes().right), -dot(fromCentre, axes().up));
}

void SliceView::aim(Shot& /*shot*/) {
    const double halfHeight = unitsPerPixel() * height() / 2;
    camera().SetFocalPoint(centre().data());
    camera().SetPosition((centre() + cross(axes().right, axes().up) * halfHeight).data());
    camera().SetViewUp(axes().up.data());
    camera().SetParallelScale(halfHeight);
    camera().SetClippingRange(halfHeight / 2, 2 * halfHeight);
}

QImage SliceView::figure() {
    const Cameras::Slice framing = std::exchange(framing_, {});
    const Geometry& grid = scene().grid;
    const auto imageFrame = [&] {
        return QRectF(pixelOf(grid.corners().front()), pixelOf(grid.corners().back())).normalized();
    };
    const QRectF frame = imageFrame();
    const double side = std::max(frame.width(), frame.height());
    const double voxels = side * unitsPerPixel() / grid.finestSpacing();
    // The view around the image is drawn too, and must fit a framebuffer.
    const double scale =
        std::min(std::clamp(voxels, 2000.0, 4096.0) / side, 16000.0 / std::max(width(), height()));
    const QRect pixels =
        QRectF(frame.topLeft() * scale, (frame.size() * scale).expandedTo({1, 1})).toRect();
    QImage image = picture(scale).copy(pixels);
    QPainter painter(&image);
    preparePainter(painter);
    // Legends and marks take the same share of a figure, however small its view is.
    framing_.magnification = 500 / side;
    painter.scale(1 / framing_.magnification, 1 / framing_.magnification);
    const QRectF area({}, imageFrame().size());
    paintScaleBar(painter, area, unitsPerPixel(), grid.unit);
    if (const SceneLayer* layer = scene().legendLayer()) {
        paintColourBar(painter, area, *layer);
    }
    painter.save();
    paintKey(painter, area, scene());
    paintBoxKey(painter, scene());
    painter.restore();
    painter.translate(-imageFrame().topLeft());
    paintBoxes(painter, imageFrame(), *this, scene());
    paintMarks(painter, imageFrame(), *this, scene());
    if (scene().objects) {
        paintRegions(painter, *this, scene());
    }
    painter.end();
    setFraming(framing);
    return image;
}

void SliceView::reveal(const Vec3& position) {
    if (!QRectF(rect()).adjusted(20, 20, -20, -20).contains(pixelOf(position)) &&
        framing_.magnification > 1) {
        pan(QRectF(rect()).center() - pixelOf(position));
    }
}

void SliceView::annotate(QPainter& painter) const {
    const Geometry& grid = scene().grid;
    if (scene().objects) {
        paintRegions(painter, *this, scene());
    }
    paintBoxes(painter, rect(), *this, scene());
    paintExamples(painter, *this, scene());
    if (!grid.isVolume()) {
        paintBoxKey(painter, scene());
    }
    paintObjectAids(painter, *this, scene());
    paintLabelling(painter, *this, scene());
    if (grid.isVolume()) {
        if (scene().showsCrosshair) {
            paintCrosshair(painter, rect(), pixelOf(scene().crosshair),
                           colourOf(plane_ == Plane::Sagittal ? Plane::Coronal : Plane::Sagittal),
                           colourOf(plane_ == Plane::Axial ? Plane::Coronal : Plane::Axial));
        }
        const int axis = axes().sliceAxis;
        paintTitle(painter,
                   QString("%1  %2 / %3")
                       .arg(accessibleName())
                       .arg(qRound(grid.indexOf(scene().crosshair).at(axis)))
                       .arg(grid.size.at(axis) - 1),
                   colourOf(plane_));
    }
    if (grid.isAnatomical) {
        paintEdgeLetters(painter, rect(), axes());
    }
    paintMarks(painter, rect(), *this, scene());
    for (const Ruler& ruler : scene().rulers) {
        if (shows(ruler)) {
            paintRuler(painter,
                       {pixelOf(grid.positionOf(ruler.from)), pixelOf(grid.positionOf(ruler.to))},
                       formatQuantity(ruler.lengthIn(grid), grid.unit));
        }
    }
    paintScaleBar(painter, rect(), unitsPerPixel(), grid.unit);
    if (const SceneLayer* layer = scene().legendLayer()) {
        paintColourBar(painter, rect(), *layer);
    }
}

void SliceView::pan(const QPointF& pixels) {
    framing_.offset = framing_.offset + positionAt({}) - positionAt(pixels);
    invalidate();
}

void SliceView::zoom(double factor, const QPointF& about) {
    constexpr double smallest = 0.1;
    const auto largest = 4 * static_cast<double>(std::ranges::max(scene().grid.size));
    const Vec3 anchor = positionAt(about);
    framing_.magnification = std::clamp(framing_.magnification * factor, smallest, largest);
    framing_.offset = framing_.offset + anchor - positionAt(about);
    invalidate();
}

void SliceView::drag(const QPointF& position, const QPointF& /*step*/) {
    emit crosshairWanted(positionAt(position));
}

void SliceView::scroll(int notches, const QPointF& about) {
    const Geometry& grid = scene().grid;
    if (!grid.isVolume()) {
        zoom(std::pow(1.2, notches), about);
        return;
    }
    const int axis = axes().sliceAxis;
    emit crosshairWanted(scene().crosshair +
                         grid.axes.at(axis) * (notches * grid.spacing.at(axis)));
    if (underMouse()) {
        emit hovered(positionAt(about));
    }
}

void SliceView::mouseMoveEvent(QMouseEvent* event) {
    View::mouseMoveEvent(event);
    if (event->modifiers().testFlag(Qt::ShiftModifier)) {
        drag(event->position(), {});
    }
    emit hovered(positionAt(event->position()));
}

void SliceView::leaveEvent(QEvent* /*event*/) {
    emit hovered(std::nullopt);
}

} // namespace voxcaliper::ui
