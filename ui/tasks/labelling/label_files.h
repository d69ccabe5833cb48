#pragma once

#include "engine/graph/document.h"

#include <QStringList>

/// Opening, importing and exporting annotations, with the questions on the way.
namespace voxcaliper::ui {

struct Workbench;

/// Each picture becomes an item of the labelling task, under `steps` if those are that task's.
/// Where there is none, `otherwise` runs.
void openPictures(Workbench& bench, const QString& folder, const std::optional<Document>& steps,
                  const std::function<void()>& otherwise);
void askForPictures(Workbench& bench);

/// A COCO file, or labelme files, with their images. `mayAsk` allows asking where those are.
void openAnnotations(Workbench& bench, const QStringList& paths,
                     const std::optional<Document>& steps, bool mayAsk, const QString& folder = {});

void askToImportAnnotations(Workbench& bench);

enum class LabelExport { Coco, YoloPolygons, YoloBoxes, ByObject, ByClass, Segmentations };

void askToExportLabels(Workbench& bench, LabelExport kind);

} // namespace voxcaliper::ui
