#pragma once

#include "ui/views/scene.h"

#include <QRectF>

class QPainter;

/// Detections, as the views draw them over their pictures.
namespace voxcaliper::ui {

class SliceView;

/// Those that the slice cuts.
void paintBoxes(QPainter& painter, const QRectF& area, const SliceView& view, const Scene& scene);

/// Their edges, through a projection that gives nothing for a position behind the camera.
void paintWireBoxes(QPainter& painter, const Scene& scene,
                    const std::function<std::optional<QPointF>(const Vec3&)>& pixelOf);

/// Names the colours, from the top left corner down.
void paintBoxKey(QPainter& painter, const Scene& scene);

} // namespace voxcaliper::ui
