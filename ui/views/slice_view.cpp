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

// Lines and text take the same share of a figure, however large its view is.
QImage SliceView::figure() {
    constexpr double sideForText = 600;
    constexpr double sideForLines = 700;
    const Cameras::Slice framing = framing_;
    framing_ = framing.magnification > 1 ? framing : Cameras::Slice();
    const Geometry& grid = scene().grid;
    const QRectF whole =
        QRectF(pixelOf(grid.corners().front()), pixelOf(grid.corners().back())).normalized();
    const QRectF frame = whole.intersects(rect()) ? whole & rect() : rect();
    const std::array corners{positionAt(frame.topLeft()), positionAt(frame.bottomRight())};
    const double side = std::max(frame.width(), frame.height());
    const double voxels = side * unitsPerPixel() / grid.finestSpacing();
    // The view around the image is drawn too, and must fit a framebuffer.
    const double scale =
        std::min(std::clamp(voxels, 2000.0, 4096.0) / side, 16000.0 / std::max(width(), height()));
    const QRect pixels =
        QRectF(frame.topLeft() * scale, (frame.size() * scale).expandedTo({1, 1})).toRect();
    QImage image = picture(scale, side * scale / sideForLines).copy(pixels);

    QPainter painter(&image);
    preparePainter(painter);
    framing_.magnification *= sideForText / side;
    painter.scale(side / sideForText, side / sideForText);
    Slice shown = slice();
    shown.area = QRectF(pixelOf(corners[0]), pixelOf(corners[1]));
    painter.translate(-shown.area.topLeft());
    paintShapesOver(painter, shown);
    if (grid.isAnatomical) {
        paintEdgeLetters(painter, shown.area, axes());
    }
    painter.end();
    Legend legend = withAnswers(legendOf(scene()), *scene().preview);
    const double span = roundStepBelow(shown.area.width() / 4 * unitsPerPixel());
    legend.scaleBar = {formatQuantity(span, grid.unit), span / unitsPerPixel()};
    if (grid.isVolume()) {
        legend.keys.emplace_back(title(), QColor());
    }
    setFraming(framing);
    return withLegend(image, legend, font(), side * scale / sideForText);
}

QString SliceView::title() const {
    const int axis = axes().sliceAxis;
    return QString("%1  %2 / %3")
        .arg(accessibleName())
        .arg(qRound(scene().grid.indexOf(scene().crosshair).at(axis)))
        .arg(scene().grid.size.at(axis) - 1);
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
        paintTitle(painter, title(), colourOf(plane_));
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
