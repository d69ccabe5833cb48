#include "ui/views/paint_marks.h"

#include "ui/views/slice_view.h"
#include "ui/widgets.h"

#include <QPainter>
#include <QPainterPath>

namespace voxcaliper::ui {

namespace {

constexpr QColor handleEdge(11, 13, 16);

QTransform toPixels(const SliceView& view, const Scene& scene) {
    const Section section = sectionOf(view, scene);
    const auto pixelOf = [&](double x, double y) {
        return view.pixelOf(scene.grid.positionOf(section.voxelOf({x, y})));
    };
    const QPointF origin = pixelOf(0, 0);
    const QPointF across = pixelOf(1, 0) - origin;
    const QPointF down = pixelOf(0, 1) - origin;
    return {across.x(), across.y(), down.x(), down.y(), origin.x(), origin.y()};
}

QPolygonF asQt(const kernels::Ring& ring) {
    QPolygonF corners;
    for (const auto& [x, y] : ring) {
        corners << QPointF(x, y);
    }
    return corners;
}

QPainterPath pathOf(const Shape& shape, const SliceView& view, const Scene& scene) {
    const Section section = sectionOf(view, scene);
    const kernels::Outline outline =
        kernels::outlineOf(section.of(shape.slices()), section.size()[1]);
    QPainterPath path;
    for (const Polygon* rings : {&outline.outer, &outline.holes}) {
        for (const kernels::Ring& ring : *rings) {
            path.addPolygon(asQt(ring));
            path.closeSubpath();
        }
    }
    return toPixels(view, scene).map(path);
}

void paintVertices(QPainter& painter, const QPolygonF& corners) {
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(Qt::white, 1));
    painter.drawPolygon(corners);
    painter.setPen(QPen(handleEdge, 1));
    painter.setBrush(Qt::white);
    for (const QPointF& corner : corners) {
        painter.drawRect(QRectF(corner - QPointF(2.5, 2.5), QSizeF(5, 5)));
    }
}

} // namespace

Section sectionOf(const SliceView& view, const Scene& scene) {
    const int axis = view.axes().sliceAxis;
    return {scene.grid.size, axis, std::llround(scene.grid.indexOf(scene.crosshair).at(axis))};
}

QPolygonF pixelsOf(const kernels::Ring& ring, const SliceView& view, const Scene& scene) {
    return toPixels(view, scene).map(asQt(ring));
}

void paintLabelling(QPainter& painter, const SliceView& view, const Scene& scene) {
    const Painting& painting = scene.painting;
    painter.save();
    // Thin lines without smoothing are quick, however many corners they have.
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(Qt::white, 0));
    painter.drawPath(pathOf(painting.selectedVoxels, view, scene));
    QColor fill = painting.erases ? handleEdge : toColour(painting.colour);
    fill.setAlphaF(0.55F);
    painter.setBrush(fill);
    painter.drawPath(pathOf(painting.stroke, view, scene));

    painter.setRenderHint(QPainter::Antialiasing);
    const auto& [pointed, position] = painting.pointer;
    const bool hasDraft = !painting.draft.empty() && painting.section == sectionOf(view, scene);
    if (hasDraft || painting.showsVertices) {
        for (const kernels::Ring& ring : hasDraft ? painting.draft : painting.selected.polygon()) {
            paintVertices(painter, pixelsOf(ring, view, scene));
        }
    }
    painter.setBrush(Qt::NoBrush);
    if (pointed == &view && painting.brushRadius > 0) {
        const double radius = painting.brushRadius / view.unitsPerPixel();
        for (const QPen& pen : {QPen(handleEdge, 2.5), QPen(Qt::white, 1)}) {
            painter.setPen(pen);
            painter.drawEllipse(view.pixelOf(position), radius, radius);
        }
    }
    painter.restore();
}

} // namespace voxcaliper::ui
