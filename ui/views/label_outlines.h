#pragma once

#include "ui/views/scene.h"

namespace voxcaliper::ui {

/// The lines that the shader draws around a layer's labels, as paths.
void paintOutlines(QPainter& painter, const Slice& slice, const SceneLayer& layer);

} // namespace voxcaliper::ui
