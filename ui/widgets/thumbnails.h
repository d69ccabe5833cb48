#pragma once

#include "engine/data/image.h"

#include <QImage>

namespace voxcaliper::ui {

/// A small 2D image in its first window and its true proportions. Any thread may call it.
QImage pictureOf(const Image& image);

} // namespace voxcaliper::ui
