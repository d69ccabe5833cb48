#pragma once

#include "ui/views/scene.h"

class QPainter;
class QPolygonF;

namespace voxcaliper::ui {

/// The slice that the view shows.
Section sectionOf(const SliceView& view, const Scene& scene);

/// Of a ring in that slice.
QPolygonF pixelsOf(const kernels::Ring& ring, const SliceView& view, const Scene& scene);

/// The selected object, the gesture so far and the brush.
void paintLabelling(QPainter& painter, const SliceView& view, const Scene& scene);

} // namespace voxcaliper::ui
