#pragma once

#include "engine/objects/angles.h"
#include "engine/objects/rulers.h"
#include "ui/views/slice.h"

/// Rulers and angles in the views. One that passes through a slice is dashed there, as it is seen
/// from the front, and has its value beside it where one of its points lies in the slice.
namespace voxcaliper::ui {

void paintRulers(QPainter& painter, const Slice& slice, const std::vector<Ruler>& rulers);
void paintAngles(QPainter& painter, const Slice& slice, const std::vector<Angle>& angles);

/// Both kinds, as polylines for the 3D view.
Shapes marksOf(const Item& item, const Geometry& grid);

} // namespace voxcaliper::ui
