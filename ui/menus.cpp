#include "ui/menus.h"

#include "engine/task.h"
#include "ui/calibration_dialog.h"
#include "ui/exports.h"
#include "ui/main_window.h"
#include "ui/object_selection.h"
#include "ui/objects_panel.h"
#include "ui/opener.h"
#include "ui/project_keeper.h"
#include "ui/results_strip.h"
#include "ui/screenshots.h"
#include "ui/session.h"
#include "ui/steps_panel.h"
#include "ui/theme.h"
#include "ui/views/object_tool.h"
#include "ui/views/place_tool.h"
#include "ui/views/ruler_tool.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>

namespace voxcaliper::ui {

namespace {

struct Command {
    QString name;
    QString text;
    QKeySequence shortcut;
    /// With an icon it is on the tool bar too.
    QString iconName;
    bool needsImage = true;
};

class MenuBuilder {
    Q_DECLARE_TR_FUNCTIONS(Menus)

public:
    explicit MenuBuilder(MainWindow& window)
        : window_(&window), session_(&window.session()), toolBar_(window.addToolBar(tr("Tools"))) {
        toolBar_->setMovable(false);
        toolBar_->setIconSize({18, 18});
        toolBar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        toolBar_->toggleViewAction()->setVisible(false);
    }

    void addFile() {
        begin(tr("&File"));
        Opener* opener = &window_->opener();
        ProjectKeeper* keeper = &window_->keeper();
        add({"open", tr("&Open\u2026"), QKeySequence::Open, "open", false},
            [opener] { opener->askForFiles(); });
        add({"openFolder", tr("Open &folder\u2026"), tr("Ctrl+Shift+O"), {}, false},
            [opener] { opener->askForFolder(); });
        add({"addLayer", tr("&Add layer\u2026"), tr("Ctrl+L"), "layer"},
            [opener] { opener->askForLayers(); });
        menu_->addSeparator();
        add({"save", tr("Sa&ve project"), QKeySequence::Save, "save"}, [keeper] {
            keeper->save();
        })->setIconText(tr("Save"));
        add({"saveAs", tr("Save &project as\u2026"), tr("Ctrl+Alt+S")},
            [keeper] { keeper->saveAs(); });
        menu_->addSeparator();
        add({"export", tr("&Export layer\u2026"), tr("Ctrl+E"), "export"}, [window = window_] {
            askToExportLayer(*window);
        })->setIconText(tr("Export"));
        addTables("exportTable", tr("Export &table"), askToExportTable);
        addObjectExports();
        add({"screenshot", tr("&Screenshot\u2026"), tr("Ctrl+Shift+S"), "camera", false},
            [window = window_] { askForScreenshot(*window); });
        menu_->addSeparator();
        add({"close", tr("&Close"), tr("Ctrl+W")}, [session = session_, keeper] {
            if (keeper->mayLeave()) {
                session->edit(tr("Close"), [](Document& document) { document = {}; });
            }
        });
        add({"quit", tr("&Quit"), tr("Ctrl+Q"), {}, false},
            [window = window_] { window->close(); });
    }

    void addEdit() {
        begin(tr("&Edit"));
        QAction* undo = add({"undo", tr("&Undo"), QKeySequence::Undo, "undo", false},
                            [session = session_] { session->undo(); });
        QAction* redo = add({"redo", tr("&Redo"), tr("Ctrl+Shift+Z"), "redo", false},
                            [session = session_] { session->redo(); });
        undo->setIconText(tr("Undo"));
        redo->setIconText(tr("Redo"));
        const auto refresh = [undo, redo, &history = session_->history()] {
            undo->setEnabled(history.canUndo());
            redo->setEnabled(history.canRedo());
            undo->setText(
                tr("&Undo %1").arg(QString::fromStdString(history.undoLabel()).toLower()));
            redo->setText(
                tr("&Redo %1").arg(QString::fromStdString(history.redoLabel()).toLower()));
        };
        refresh();
        QObject::connect(session_, &Session::documentChanged, undo, refresh);
        add({"copyNumbers", tr("&Copy numbers"), tr("Ctrl+Shift+C")}, [session = session_] {
            if (session->preview() && session->isPreviewCurrent()) {
                QApplication::clipboard()->setText(numbersAsText(*session->preview()));
            } else {
                emit session->informed(
                    tr("The numbers are not up to date, so nothing was copied."));
            }
        });
        addTables("copyTable", tr("Copy &table"), copyTable);
    }

    void addMeasure() {
        begin(tr("&Measure"));
        RulerTool* ruler = &window_->views().rulerTool();
        auto* tools = new QActionGroup(window_);
        ObjectTool* tool = &window_->views().objectTool();
        QAction* pointer =
            addSwitch({"pointer", tr("&Pointer"), tr("1"), "pointer"}, true, [](bool) {});
        QAction* line = addSwitch({"ruler", tr("&Ruler"), tr("2"), "ruler"}, false,
                                  [ruler](bool on) { ruler->setActive(on); });
        addMode(*tools, pointer, ObjectTool::Mode::Select);
        addMode(*tools, line, ObjectTool::Mode::Off);
        QObject::connect(ruler, &RulerTool::activeChanged, tools, [=](bool on) {
            if (on != line->isChecked()) {
                (on ? line : pointer)->setChecked(true);
            }
        });
        QObject::connect(tool, &ObjectTool::finished, tools, [=] { pointer->setChecked(true); });
        PlaceTool* places = &window_->views().placeTool();
        QObject::connect(places, &PlaceTool::finished, tools, [=] { pointer->setChecked(true); });
        addObjectTools(*tools);
        addPlaceTools(*tools);
        menu_->addSeparator();
        add({"delete", tr("&Delete the object, or the last ruler"), QKeySequence::Delete},
            [=, window = window_] {
                const Step* step = window->session().document().pipeline.lastTaking(
                    {Takes::BallsAndRegions, Takes::Regions, Takes::LabelEdits, Takes::Landmarks});
                if (step == nullptr || line->isChecked()) {
                    ruler->removeLast();
                } else if (step->operation->takes == Takes::BallsAndRegions) {
                    tool->removeSelected();
                } else if (step->operation->takes == Takes::Regions) {
                    tool->removeLastRegion();
                } else {
                    places->removeOne();
                }
            });
        add({"removeRegion", tr("Remove the last re&gion")}, [tool] { tool->removeLastRegion(); });
        add({"calibrate", tr("&Calibrate\u2026"), tr("Ctrl+K")},
            [window = window_] { askForCalibration(*window); });
    }

    void addView() {
        begin(tr("&View"));
        ViewGrid* views = &window_->views();
        add({"fit", tr("&Fit"), tr("R"), "fit"}, [views] { views->fit(); });
        add({"allViews", tr("&All views"), {}, "grid"}, [views] { views->maximise(nullptr); });
        QAction* crosshair = addSwitch({"crosshair", tr("&Crosshair"), tr("C"), "crosshair"}, true,
                                       [views](bool on) { views->showCrosshair(on); });
        QAction* overlays = addSwitch({"overlays", tr("&Overlays"), tr("S"), "shown"}, true,
                                      [views](bool on) { views->showOverlays(on); });
        QObject::connect(views, &ViewGrid::camerasRestored, crosshair, [=](const Cameras& cameras) {
            crosshair->setChecked(cameras.showsCrosshair);
            overlays->setChecked(cameras.showsOverlays);
        });
        menu_->addSeparator();
        addSwitch({"lightTheme", tr("&Light theme"), {}, {}, false}, false,
                  [](bool on) { applyTheme(on ? Theme::Light : Theme::Dark); });
    }

    void addTasks() {
        menu_ = window_->menuBar()->addMenu(tr("&Task"));
        for (const Task& task : tasks()) {
            add({QString::fromStdString("task." + task.id),
                 QString::fromStdString(task.label),
                 {},
                 {},
                 false},
                [session = session_, &task] {
                    if (session->document().isEmpty()) {
                        session->open({Source::ofSample(task.samples.front())},
                                      documentFor(task.id));
                    } else {
                        switchTask(*session, task);
                    }
                });
        }
    }

    void addHelp() {
        menu_ = window_->menuBar()->addMenu(tr("&Help"));
        add({"help", tr("&Mouse and keys"), QKeySequence::HelpContents, {}, false}, [window =
                                                                                         window_] {
            QMessageBox::about(window, tr("Mouse and keys"),
                               tr("Wheel, Up, Down: step through slices (zoom a 2D image)\n"
                                  "Right-drag, Ctrl+wheel, +, -: zoom\n"
                                  "Middle-drag, Space+drag: pan\n"
                                  "Click, Shift+move: set the crosshair\n"
                                  "Drag or arrow keys in 3D: turn\n"
                                  "Double-click, M: maximise a view, or restore it\n"
                                  "1: pointer    2: ruler    3: edit objects    4: pick a size\n"
                                  "5, 6, 7: rectangular, circular or polygonal region\n"
                                  "8, 9, 0: merge, cut or delete split objects\n"
                                  "L: landmarks    W: go to the worst margin\n"
                                  "Delete: the selected object, or the last ruler\n"
                                  "R: fit    S: overlays    C: crosshair    Esc: cancel"));
        });
        add({"about", tr("&About"), {}, {}, false}, [window = window_] {
            QMessageBox::about(
                window, tr("About"),
                tr("Voxcaliper %1\nFor research, not for diagnosis.\nApache-2.0 licence.")
                    .arg(QApplication::applicationVersion()));
        });
    }

private:
    using Applies = std::function<bool(const Pipeline&)>;

    static Applies taking(Takes one, Takes other) {
        return
            [=](const Pipeline& pipeline) { return pipeline.lastTaking({one, other}) != nullptr; };
    }

    static Applies giving(Kind kind) {
        return [=](const Pipeline& pipeline) { return !pipeline.lastOutput(kind).empty(); };
    }

    void addMode(QActionGroup& tools, QAction* action, ObjectTool::Mode mode,
                 PlaceTool::Mode placing = PlaceTool::Mode::Off) {
        tools.addAction(action);
        QObject::connect(action, &QAction::toggled, window_, [=, window = window_](bool on) {
            if (on) {
                window->views().objectTool().setMode(mode);
                window->views().placeTool().setMode(placing);
            }
        });
    }

    /// Its button is in the panel under the views, while it applies.
    void offer(QAction* action, const QString& iconName, const QString& help,
               const Applies& applies) {
        action->setIcon(icon(iconName));
        action->setIconVisibleInMenu(false);
        action->setToolTip("<p>" + help + " (" + action->shortcut().toString() + ")</p>");
        action->setEnabled(false);
        window_->objectsPanel().addTool(action);
        QObject::connect(session_, &Session::documentChanged, action, [=, session = session_] {
            const bool isOn = applies(session->document().pipeline);
            if (!isOn && action->isChecked()) {
                action->actionGroup()->actions().front()->setChecked(true);
            }
            action->setEnabled(isOn);
        });
    }

    /// Their digits follow the pointer's and the ruler's.
    QAction* addTool(const QActionGroup& tools, const QString& name, const QString& text) {
        const QString digit = QString::number((tools.actions().size() + 1) % 10);
        return addSwitch({name, text, digit, {}, false}, false, [](bool) {});
    }

    void addObjectTools(QActionGroup& tools) {
        using Mode = ObjectTool::Mode;
        const QString region = ' ' + tr("Only what is in a region counts. Ctrl+click removes one.");
        for (const auto& [mode, name, text, help] :
             {std::tuple{Mode::Edit, "edit", tr("&Edit"),
                         tr("Click or drag across to add an object; with Shift, also over another. "
                            "Drag one to move it, or its rim to resize it. Ctrl+click deletes.")},
              {Mode::Size, "size", tr("Pick &size"),
               tr("Drag across one object to look for its like.")},
              {Mode::Rectangle, "rectangle", tr("Rec&tangle"),
               tr("Drag from corner to corner.") + region},
              {Mode::Circle, "circle", tr("C&ircle"), tr("Drag across.") + region},
              {Mode::Polygon, "polygon", tr("P&olygon"),
               tr("Click the corners, then press Enter.") + region}}) {
            QAction* action = addTool(tools, name, text);
            addMode(tools, action, mode);
            const bool isForBalls = mode == Mode::Edit || mode == Mode::Size;
            offer(action, name, help,
                  taking(Takes::BallsAndRegions,
                         isForBalls ? Takes::BallsAndRegions : Takes::Regions));
        }
    }

    void addPlaceTools(QActionGroup& tools) {
        using Mode = PlaceTool::Mode;
        for (const auto& [mode, name, text, help] :
             {std::tuple{Mode::Merge, "merge", tr("&Merge"),
                         tr("Drag from one object to another.")},
              {Mode::Cut, "cut", tr("C&ut"), tr("Drag a line across an object.")},
              {Mode::Erase, "erase", tr("Delete"), tr("Click an object.")}}) {
            QAction* action = addTool(tools, name, text);
            addMode(tools, action, ObjectTool::Mode::Off, mode);
            offer(action, name, help, taking(Takes::LabelEdits, Takes::LabelEdits));
        }
        offer(add({"worst", tr("&Worst point"), tr("W"), {}, false},
                  [window = window_] { window->views().revealWorstPoint(); }),
              "worst", tr("Goes to the smallest margin, and its nearest point on the zone."),
              [](const Pipeline& pipeline) {
                  return pipeline.lastOutput(Kind::MarkList).ends_with(".worst");
              });
        QAction* landmarks =
            addSwitch({"landmark", tr("&Landmarks"), tr("L"), {}, false}, false, [](bool) {});
        addMode(tools, landmarks, ObjectTool::Mode::Off, Mode::Landmark);
        offer(landmarks, "landmark",
              tr("Click a feature of the scan that is to move, and then the same one in the main "
                 "image. Delete removes the last pair."),
              [](const Pipeline& pipeline) {
                  return pipeline.lastComparison() != nullptr ||
                         pipeline.lastTaking({Takes::Landmarks}) != nullptr;
              });
        window_->objectsPanel().addExports(objectExports_);
    }

    void addObjectExports() {
        QMenu* outer = std::exchange(menu_, objectExports_ = menu_->addMenu(tr("Export &results")));
        const auto addExport = [&](const QString& name, const QString& text, const Applies& applies,
                                   const std::function<void(MainWindow&)>& run) {
            QAction* action =
                add({"exportObjects." + name, text}, [run, window = window_] { run(*window); });
            QObject::connect(session_, &Session::documentChanged, action, [=, session = session_] {
                action->setVisible(!applies || applies(session->document().pipeline));
            });
        };
        const auto table = [](TableKind kind) {
            return [kind](MainWindow& window) { askToExportTable(window, kind); };
        };
        addExport("table", tr("&Table\u2026"), giving(Kind::Objects), table(TableKind::Objects));
        addExport("chart", tr("Table of the &chart\u2026"), giving(Kind::Chart),
                  table(TableKind::Chart));
        addExport("numbers", tr("&Numbers\u2026"), {}, table(TableKind::Numbers));
        addExport(
            "labels", tr("&Label image\u2026"),
            [](const Pipeline& pipeline) {
                return giving(Kind::Objects)(pipeline) &&
                       !taking(Takes::Regions, Takes::Regions)(pipeline);
            },
            askToExportObjectLabels);
        addExport(
            "map", tr("&Map\u2026"),
            [](const Pipeline& pipeline) {
                return pipeline.lastOutput(Kind::Scalar).ends_with(".map");
            },
            askToExportMap);
        addExport("figure", tr("&Figure\u2026"), {}, askForFigure);
        menu_ = outer;
    }

    void begin(const QString& title) {
        menu_ = window_->menuBar()->addMenu(title);
        if (!toolBar_->actions().isEmpty()) {
            toolBar_->addSeparator();
        }
    }

    QAction* make(const Command& command) {
        QAction* action = menu_->addAction(command.text);
        action->setObjectName("action." + command.name);
        action->setShortcut(command.shortcut);
        if (!command.iconName.isEmpty()) {
            action->setIcon(icon(command.iconName));
            action->setIconText(action->iconText().remove(QChar(0x2026)));
            action->setIconVisibleInMenu(false);
            toolBar_->addAction(action);
        }
        if (command.needsImage) {
            action->setEnabled(false);
            QObject::connect(session_, &Session::documentChanged, action,
                             [action, session = session_] {
                                 action->setEnabled(!session->document().isEmpty());
                             });
        }
        return action;
    }

    QAction* add(const Command& command, const std::function<void()>& run) {
        QAction* action = make(command);
        QObject::connect(action, &QAction::triggered, window_, run);
        return action;
    }

    QAction* addSwitch(const Command& command, bool isOn, const std::function<void(bool)>& set) {
        QAction* action = make(command);
        action->setCheckable(true);
        action->setChecked(isOn);
        QObject::connect(action, &QAction::toggled, window_, set);
        return action;
    }

    void addTables(const QString& name, const QString& title, void (*use)(MainWindow&, TableKind)) {
        QMenu* outer = std::exchange(menu_, menu_->addMenu(title));
        for (const auto& [kind, key, text] :
             {std::tuple{TableKind::Numbers, ".numbers", tr("&Numbers")},
              {TableKind::Labels, ".labels", tr("&Labels of the selected layer")},
              {TableKind::Objects, ".objects", tr("&Objects")},
              {TableKind::Rulers, ".rulers", tr("&Rulers")},
              {TableKind::Chart, ".chart", tr("&Chart")},
              {TableKind::NumbersOverTime, ".times", tr("Numbers at all &time points")},
              {TableKind::ObjectsOverTime, ".objectTimes", tr("Objects at all time &points")}}) {
            add({name + key, text},
                [window = window_, use, chosen = kind] { use(*window, chosen); });
        }
        menu_ = outer;
    }

    MainWindow* window_;
    Session* session_;
    QToolBar* toolBar_;
    QMenu* menu_ = nullptr;
    QMenu* objectExports_ = nullptr;
};

} // namespace

void addMenus(MainWindow& window) {
    MenuBuilder builder(window);
    builder.addFile();
    builder.addEdit();
    builder.addMeasure();
    builder.addView();
    builder.addTasks();
    builder.addHelp();
}

} // namespace voxcaliper::ui
