#pragma once

#include "engine/data/shapes.h"
#include "ui/views/slice.h"

/// The box that the 3D view keeps, as it is drawn and dragged. It is in the main image's voxels.
namespace voxcaliper::ui {

/// A handle on one side of it.
struct CropGrip {
    int axis = 0;
    bool isHigh = false;
    QPointF pixel;
    /// How far it goes on the screen when that side moves by a voxel.
    QPointF perVoxel;
};

struct CropSketch {
    QList<QLineF> edges;
    std::vector<CropGrip> grips;
    /// Where the slice misses the box, it shows the section through the box's middle.
    bool isElsewhere = false;

    std::optional<CropGrip> gripAt(const QPointF& pixel) const;
    void paint(QPainter& painter) const;
};

CropSketch sketchOf(const Bounds& box, Slice slice);
CropSketch sketchOf(const Bounds& box, const Geometry& grid,
                    const decltype(Lasso::pixelOf)& pixelOf);

/// Where the slice cuts a box that cannot be dragged.
void paintDashedBox(QPainter& painter, const Slice& slice, const Bounds& box);

/// With that side dragged from its handle to the pixel. It keeps whole voxels, and at least one.
Bounds draggedTo(Bounds box, const CropGrip& grip, const QPointF& pixel, const Geometry& grid);

} // namespace voxcaliper::ui
