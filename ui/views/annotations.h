#pragma once

#include "ui/views/scene.h"

#include "ui/views/slice.h"
#include <QColor>

class QPainter;
class QPointF;
class QRectF;

/// What is written over a view, in logical pixels.
namespace voxcaliper::ui {

QColor colourOf(Plane plane);

void paintTitle(QPainter& painter, const QString& title, const QColor& colour);
/// Light text on a dark plate, legible on any image.
void paintText(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text);
/// Likewise, but moved so that neither the slice's edge nor an earlier caption cuts it.
void paintCaption(QPainter& painter, const Slice& slice, const QRectF& box, Qt::Alignment alignment,
                  const QString& text);
void paintEdgeLetters(QPainter& painter, const QRectF& area, const PlaneAxes& axes, bool hasTop);
void paintScaleBar(QPainter& painter, const QRectF& area, double unitsPerPixel,
                   const std::string& unit);

/// Where another plane crosses a slice.
struct Hair {
    Plane plane;
    /// 1 long.
    QPointF direction;
    /// Of its slab, to either side; 0 for none.
    double halfWidth = 0;
};

void paintCrosshair(QPainter& painter, const QRectF& area, const QPointF& centre,
                    const std::array<Hair, 2>& hairs);
/// What the crosshair is turned by.
void paintHandle(QPainter& painter, const QPointF& pixel, Plane plane);

/// The image's three directions as seen by a camera with these axes.
void paintTriad(QPainter& painter, const QRectF& area, const Geometry& grid, const Vec3& right,
                const Vec3& up);

void paintLasso(QPainter& painter, const QPolygonF& pixels);

} // namespace voxcaliper::ui
