#pragma once

class QToolBar;

namespace voxcaliper::ui {

class MainWindow;

/// The commands of labelling that are no tools: objects, images and files.
void addLabelMenu(MainWindow& window, QToolBar& toolBar);

} // namespace voxcaliper::ui
