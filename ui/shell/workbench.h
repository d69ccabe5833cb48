#pragma once

#include <array>

class QBoxLayout;
class QMainWindow;
class QToolBar;
class QWidget;

namespace voxcaliper::ui {

class LayersPanel;
class ObjectCard;
class ObjectSelection;
class ObjectsPanel;
class Opener;
class ProjectKeeper;
class Session;
class StartPage;
class ToolBox;
class ViewGrid;

/// The parts of the window that commands and tasks work with, and add to. The window owns them.
struct Workbench {
    QMainWindow* window = nullptr;
    Session* session = nullptr;
    ObjectSelection* selection = nullptr;
    ViewGrid* views = nullptr;
    ToolBox* tools = nullptr;
    Opener* opener = nullptr;
    ProjectKeeper* keeper = nullptr;
    StartPage* start = nullptr;
    QToolBar* toolBar = nullptr;
    /// The column that has the views on top.
    QBoxLayout* underViews = nullptr;
    /// To the right of the views: what a task adds, then the results, then the layers.
    QBoxLayout* besideViews = nullptr;
    std::array<QWidget*, 2> sidePanels{};
    ObjectsPanel* results = nullptr;
    LayersPanel* layers = nullptr;
    ObjectCard* objectCard = nullptr;
};

} // namespace voxcaliper::ui
