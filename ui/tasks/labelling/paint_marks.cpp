#include "ui/tasks/labelling/paint_marks.h"

#include "ui/widgets/widgets.h"

#include <QPainter>
#include <QPainterPath>

namespace voxcaliper::ui {

namespace {

constexpr QColor handleEdge(11, 13, 16);

QTransform toPixels(const Slice& slice) {
    const Section section = sectionOf(slice);
    const auto pixelOf = [&](double x, double y) {
        return slice.pixelOf(slice.grid.positionOf(section.voxelOf({x, y})));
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

QPainterPath pathOf(const Slices& voxels, const Slice& slice) {
    const Section section = sectionOf(slice);
    const kernels::Outline outline = kernels::outlineOf(section.of(voxels), section.size()[1]);
    QPainterPath path;
    for (const Polygon* rings : {&outline.outer, &outline.holes}) {
        for (const kernels::Ring& ring : *rings) {
            path.addPolygon(asQt(ring));
            path.closeSubpath();
        }
    }
    return toPixels(slice).map(path);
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

Section sectionOf(const Slice& slice) {
    return sectionThrough(slice.grid.size, slice.facing(), slice.grid.indexOf(slice.centre));
}

QPolygonF pixelsOf(const kernels::Ring& ring, const Slice& slice) {
    return toPixels(slice).map(asQt(ring));
}

void paintVoxels(QPainter& painter, const Slice& slice, const Slices& voxels, const QColor& fill,
                 const QColor& outline) {
    painter.save();
    // Thin lines without smoothing are quick, however many corners they have.
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setBrush(fill.alpha() > 0 ? QBrush(fill) : QBrush());
    painter.setPen(QPen(outline, 0));
    painter.drawPath(pathOf(voxels, slice));
    painter.restore();
}

void paintLabelling(QPainter& painter, const Slice& slice, const Painting& painting) {
    paintVoxels(painter, slice, painting.selectedVoxels.slices(), Qt::transparent, Qt::white);
    QColor fill = painting.erases ? handleEdge : toColour(painting.colour);
    fill.setAlphaF(0.55F);
    paintVoxels(painter, slice, painting.stroke.slices(), fill, Qt::white);

    painter.save();
    const auto& [pointed, position] = painting.pointer;
    const bool hasDraft = !painting.draft.empty() && painting.section == sectionOf(slice);
    if (hasDraft || painting.showsVertices) {
        for (const kernels::Ring& ring : hasDraft ? painting.draft : painting.selected.polygon()) {
            paintVertices(painter, pixelsOf(ring, slice));
        }
    }
    painter.setBrush(Qt::NoBrush);
    if (pointed == slice.view && painting.brushRadius > 0) {
        const double radius = painting.brushRadius / slice.unitsPerPixel;
        for (const QPen& pen : {QPen(handleEdge, 2.5), QPen(Qt::white, 1)}) {
            painter.setPen(pen);
            painter.drawEllipse(slice.pixelOf(position), radius, radius);
        }
    }
    painter.restore();
}

} // namespace voxcaliper::ui
