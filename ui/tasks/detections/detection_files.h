#pragma once

#include "engine/detections/review.h"

#include <QStringList>

/// Opening and exporting a detector's results, with the questions on the way.
namespace voxcaliper::ui {

struct Workbench;
class Session;

/// The task that a detector's results open with.
constexpr std::string_view detectionsTask = "detections";

/// The last step's; null where there is none, or it has failed.
std::shared_ptr<const Review> reviewShownIn(const Session& session);

/// The results among the paths, with the others as truth and images. Nothing where there are none.
/// Of two YOLO folders, the first is the results.
std::optional<DetectionFiles> detectionFilesAmong(const QStringList& paths);

/// Each image that is there becomes an item, under `steps` or the open ones if those review
/// detections. `mayAsk` allows asking where the images are.
void openDetections(Workbench& bench, const DetectionFiles& files,
                    const std::optional<Document>& steps, bool mayAsk);

/// For results, truth and images, starting from those that are open.
void askForDetections(Workbench& bench);

void askToExportKept(Workbench& bench);

} // namespace voxcaliper::ui
