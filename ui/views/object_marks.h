#pragma once

class QPainter;
class QRectF;

namespace voxcaliper::ui {

class SliceView;
struct Scene;

/// The regions' outlines and numbers.
void paintRegions(QPainter& painter, const SliceView& view, const Scene& scene);

/// The selected object's rim by its support, those that it suppressed, and what is being drawn.
void paintObjectAids(QPainter& painter, const SliceView& view, const Scene& scene);

/// In the slices through their first ends.
void paintMarks(QPainter& painter, const QRectF& area, const SliceView& view, const Scene& scene);

} // namespace voxcaliper::ui
