#pragma once

#include "engine/document.h"

#include <QStringList>

/// Opening and exporting a detector's results, with the questions on the way.
namespace voxcaliper::ui {

class MainWindow;

/// The results among the paths, with the others as truth and images. Nothing where there are none.
/// A folder or .txt file counts as results only if it comes first and `takesYolo`.
std::optional<DetectionFiles> detectionFilesAmong(const QStringList& paths, bool takesYolo);

/// Each image that is there becomes an item, under `steps` or the open ones if those review
/// detections. `mayAsk` allows asking where the images are.
void openDetections(MainWindow& window, DetectionFiles files, const std::optional<Document>& steps,
                    bool mayAsk);

/// For results, truth and images, starting from those that are open.
void askForDetections(MainWindow& window);

void askToExportKept(MainWindow& window);

} // namespace voxcaliper::ui
