#include "ui/views/slice_view.h"

#include "ui/views/annotations.h"
#include "ui/views/legend.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/views/shape_painter.h"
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

Slice SliceView::slice() const {
    return {this, scene().grid, axes(), centre(), QRectF(rect()).center(), unitsPerPixel(), rect()};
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

// The picture has the balls and the labels already.
void SliceView::paintShapesOver(QPainter& painter, const Slice& slice) const {
    for (const auto& [shapes, opacity, selected] : scene().shapes) {
        painter.save();
        painter.setOpacity(opacity);
        if (shapes->form != Shapes::Form::Balls && shapes->form != Shapes::Form::Labels &&
            (scene().showsAids || !shapes->looks.front().isAid)) {
            paintShapes(painter, slice, *shapes);
        }
        if (selected && scene().showsAids) {
            paintSelected(painter, slice, *shapes, *selected);
        }
        painter.restore();
    }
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

    painter.translate(-imageFrame().topLeft());
    Slice whole = slice();
    whole.area = imageFrame();
    paintShapesOver(painter, whole);
    painter.end();
    setFraming(framing);
    return withLegend(image, legendOf(scene()), font(), side * scale / 500);
}

void SliceView::reveal(const Vec3& position) {
    if (!QRectF(rect()).adjusted(20, 20, -20, -20).contains(pixelOf(position)) &&
        framing_.magnification > 1) {
        pan(QRectF(rect()).center() - pixelOf(position));
    }
}

void SliceView::annotate(QPainter& painter) const {
    const Geometry& grid = scene().grid;
    paintShapesOver(painter, slice());

    if (scene().user != nullptr) {
        scene().user->paint(painter, slice());
    }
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
    paintScaleBar(painter, rect(), unitsPerPixel(), grid.unit);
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
