#pragma once

class QBoxLayout;
class QMainWindow;
class QToolBar;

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
    ObjectsPanel* results = nullptr;
    LayersPanel* layers = nullptr;
    ObjectCard* objectCard = nullptr;
};

} // namespace voxcaliper::ui
