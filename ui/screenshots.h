#pragma once

#include <QImage>

namespace voxcaliper::ui {

class MainWindow;

/// The whole window at `scale` times its size in logical pixels, with the views drawn anew.
QImage captureWindow(MainWindow& window, double scale);

/// Throws Error. Replaces an existing file only once the new one is whole.
void writePng(const QImage& image, const QString& path);

/// Asks where to save the whole image with its outlines and a scale bar.
void askForFigure(MainWindow& window);

/// Asks what to capture and how large, and saves or copies it.
void askForScreenshot(MainWindow& window);

} // namespace voxcaliper::ui
