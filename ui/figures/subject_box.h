#pragma once

#include "ui/views/scene.h"

/// What a figure is about.
namespace voxcaliper::ui {

/// The layer that points to one place, such as a worst point; null for none.
const Layer* highlightIn(const Scene& scene);

/// Around the objects on show, with some room, in the main image's voxels. Where a step has a
/// highlight, only its own results count. With no objects it is the whole image.
Bounds boxAroundObjects(const Scene& scene);

} // namespace voxcaliper::ui
