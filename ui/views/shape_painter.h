#pragma once

#include "engine/data/shapes.h"
#include "ui/views/slice.h"

class QPolygonF;

namespace voxcaliper::ui {

/// Those that the slice cuts, with their captions, but without their companions.
void paintShapes(QPainter& painter, const Slice& slice, const Shapes& shapes,
                 bool isForFigure = false);

/// Over that, the outline of one of them.
void paintSelected(QPainter& painter, const Slice& slice, const Shapes& shapes,
                   const std::vector<std::size_t>& rows);

/// Boxes and polylines, through a projection that gives nothing for a position behind the camera.
void paintWires(QPainter& painter, const Geometry& mainGrid, const Shapes& shapes,
                const std::function<std::optional<QPointF>(const Vec3&)>& pixelOf);

/// Pixels around where the slice cuts a box of its grid, the first one twice; none where it misses.
QPolygonF cutOf(const Slice& slice, const Bounds& box);

/// Pixels around where the slice cuts a ball of the shapes, the first one twice; none where it
/// misses.
QPolygonF rimOf(const Slice& slice, const Geometry& grid, const Vec3& centre, double radius);

} // namespace voxcaliper::ui
