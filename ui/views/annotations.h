#pragma once

#include "ui/views/scene.h"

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
void paintEdgeLetters(QPainter& painter, const QRectF& area, const PlaneAxes& axes);
void paintScaleBar(QPainter& painter, const QRectF& area, double unitsPerPixel,
                   const std::string& unit);

void paintCrosshair(QPainter& painter, const QRectF& area, const QPointF& centre,
                    const QColor& vertical, const QColor& horizontal);

/// The image's three directions as seen by a camera with these axes.
void paintTriad(QPainter& painter, const QRectF& area, const Geometry& grid, const Vec3& right,
                const Vec3& up);

void paintLasso(QPainter& painter, const QPolygonF& pixels);

} // namespace voxcaliper::ui
