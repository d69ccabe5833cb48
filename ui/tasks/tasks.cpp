#include "ui/tasks/tasks.h"

namespace voxcaliper::ui {

void addTasks(Workbench& bench) {
    addCircles(bench);
    addClassify(bench);
    addRegistration(bench);
    addDetections(bench); // Before labelling, which takes every other .json file.
    addLabelling(bench);
}

} // namespace voxcaliper::ui
