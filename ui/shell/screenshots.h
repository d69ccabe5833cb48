#pragma once

#include <QImage>

namespace voxcaliper::ui {

struct Workbench;

/// The whole window at `scale` times its size in logical pixels, with the views drawn anew.
QImage captureWindow(Workbench& bench, double scale);

/// Throws Error. Replaces an existing file only once the new one is whole.
void writePng(const QImage& image, const QString& path);

/// Asks what to capture and how large, and saves or copies it.
void askForScreenshot(Workbench& bench);

} // namespace voxcaliper::ui
