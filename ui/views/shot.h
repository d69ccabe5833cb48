#pragma once

#include "kernels/runtime/grid.h"

#include <QSize>

#include <vtkSmartPointer.h>

class vtkCamera;

namespace voxcaliper::ui {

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
};

} // namespace voxcaliper::ui
