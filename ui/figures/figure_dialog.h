#pragma once

namespace voxcaliper::ui {

struct Workbench;

/// Shows the figure or movie as it is set up, and saves it. Controls are named figure.SETTING.
void askForFigure(Workbench& bench);

} // namespace voxcaliper::ui
