#pragma once

#include "engine/annotations/strokes.h"
#include "ui/views/slice.h"

class QPainter;
class QPolygonF;

class QColor;

namespace voxcaliper::ui {

/// What labelling draws over the picture.
struct Painting {
    Shape selected;
    Shape selectedVoxels;
    bool showsVertices = false;
    /// The gesture's view and slice, and what it has covered or outlined so far.
    const QWidget* view = nullptr;
    Section section{};
    Shape stroke;
    Polygon draft;
    bool erases = false;
    Rgb colour{};
    /// 0 for no brush.
    double brushRadius = 0;
    std::pair<const QWidget*, Vec3> pointer;
};

/// The voxels that the slice shows.
Section sectionOf(const Slice& slice);

/// Of a ring in that slice.
QPolygonF pixelsOf(const kernels::Ring& ring, const Slice& slice);

/// The selected object, the gesture so far and the brush.
/// Filled with the colour, which may be transparent, and outlined.
void paintVoxels(QPainter& painter, const Slice& slice, const Slices& voxels, const QColor& fill,
                 const QColor& outline);

void paintLabelling(QPainter& painter, const Slice& slice, const Painting& painting);

} // namespace voxcaliper::ui
