#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// What the tasks add to the window: gestures, panels, commands and kinds of file.
void addTasks(Workbench& bench);

// Each is defined with its task.
void addCircles(Workbench& bench);
void addDetections(Workbench& bench);
void addLabelling(Workbench& bench);
void addClassify(Workbench& bench);
void addRegistration(Workbench& bench);

} // namespace voxcaliper::ui
