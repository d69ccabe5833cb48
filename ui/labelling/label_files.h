#pragma once

#include "engine/document.h"

#include <QStringList>

/// Opening, importing and exporting annotations, with the questions on the way.
namespace voxcaliper::ui {

class MainWindow;

/// Each picture becomes an item of the labelling task, under `steps` if those are that task's.
/// Where there is none, `otherwise` runs.
void openPictures(MainWindow& window, const QString& folder, const std::optional<Document>& steps,
                  const std::function<void()>& otherwise);
void askForPictures(MainWindow& window);

/// A COCO file, or labelme files, with their images. `mayAsk` allows asking where those are.
void openAnnotations(MainWindow& window, const QStringList& paths,
                     const std::optional<Document>& steps, bool mayAsk, const QString& folder = {});

void askToImportAnnotations(MainWindow& window);

enum class LabelExport { Coco, YoloPolygons, YoloBoxes, ByObject, ByClass, Segmentations };

void askToExportLabels(MainWindow& window, LabelExport kind);

} // namespace voxcaliper::ui
