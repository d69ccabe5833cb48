#pragma once

#include "engine/document.h"

#include <QStringList>

/// Opening and exporting a detector's results, with the questions on the way.
namespace voxcaliper::ui {

class MainWindow;

/// The results among the paths, with the others as truth and images. Nothing where there are none.
/// Of two YOLO folders, the first is the results.
std::optional<DetectionFiles> detectionFilesAmong(const QStringList& paths);

/// Each image that is there becomes an item, under `steps` or the open ones if those review
/// detections. `mayAsk` allows asking where the images are.
void openDetections(MainWindow& window, const DetectionFiles& files,
                    const std::optional<Document>& steps, bool mayAsk);

/// For results, truth and images, starting from those that are open.
void askForDetections(MainWindow& window);

void askToExportKept(MainWindow& window);

} // namespace voxcaliper::ui
