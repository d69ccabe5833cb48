#pragma once

#include "engine/data/geometry.h"
#include "engine/data/segmentation.h"
#include "engine/display/patch.h"

#include <QSize>

#include <vtkSmartPointer.h>

class vtkCamera;

namespace voxcaliper::ui {

/// Which of the scans a slice shows, and where.
enum class Scans { All, First, Second, Checkerboard, Swipe };

/// How one picture of the subject is to be drawn. It shares nothing with the view that made it.
struct Shot {
    QSize pixels;
    /// Rendered pixels to a logical one, which keeps lines equally wide.
    double pixelRatio = 1;
    vtkSmartPointer<vtkCamera> camera;
    /// Otherwise it is a slice on the camera's focal plane.
    bool isRayCast = false;
    /// What lies beyond the point along the normal is cut away; nothing is for a zero normal.
    Vec3 cutPoint{};
    Vec3 cutNormal{};
    /// The most samples along the image's diagonal.
    int raySamples = 0;
    /// Whether the voxels in sight may be read anew, where the textures hold only an overview.
    bool maySharpen = true;
    /// Otherwise their layers are ray cast.
    bool drawsMeshes = true;
    bool hasOcclusion = false;
    Scans scans = Scans::All;
    /// Of a slice: the voxels that it shows.
    Patch sight;
    /// Whether the outlines of labels and balls are left for a painter to draw.
    bool leavesOutlines = false;
    Rgb background{0.043, 0.051, 0.063};
};

} // namespace voxcaliper::ui
