#include "ui/menus.h"

#include "ui/detections/detection_files.h"
#include "ui/exports.h"
#include "ui/help/help_menu.h"
#include "ui/labelling/label_menu.h"
#include "ui/main_window.h"
#include "ui/measure_menu.h"
#include "ui/menu_builder.h"
#include "ui/objects_panel.h"
#include "ui/opener.h"
#include "ui/project_keeper.h"
#include "ui/results_strip.h"
#include "ui/screenshots.h"
#include "ui/session.h"
#include "ui/study/study_dialog.h"
#include "ui/task_menu.h"
#include "ui/theme.h"
#include "ui/views/view_grid.h"

#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QToolBar>

namespace voxcaliper::ui {

namespace {

class Menus : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void addFile() {
        begin(tr("&File"));
        Opener* opener = &window_->opener();
        ProjectKeeper* keeper = &window_->keeper();
        add({"open", tr("&Open\u2026"), QKeySequence::Open, "open", false},
            [opener] { opener->askForFiles(); });
        add({"openFolder", tr("Open &folder\u2026"), tr("Ctrl+Shift+O"), {}, false},
            [opener] { opener->askForFolder(); });
        add({"openDetections", tr("Open &detections\u2026"), tr("Ctrl+D"), {}, false},
            [window = window_] { askForDetections(*window); });
        add({"addLayer", tr("&Add layer\u2026"), tr("Ctrl+L"), "layer"},
            [opener] { opener->askForLayers(); });
        menu_->addSeparator();
        add({"save", tr("Sa&ve project"), QKeySequence::Save, "save"}, [keeper] {
            keeper->save();
        })->setIconText(tr("Save"));
        add({"saveAs", tr("Save &project as\u2026"), tr("Ctrl+Alt+S")},
            [keeper] { keeper->saveAs(); });
        menu_->addSeparator();
        add({"study", tr("Run a st&udy\u2026"), tr("Ctrl+B")}, [window = window_] {
            auto* dialog = window->findChild<StudyDialog*>();
            dialog = dialog != nullptr ? dialog : new StudyDialog(window->session(), window);
            dialog->show();
            dialog->activateWindow();
        });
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

private:
    static Applies giving(Kind kind) {
        return [=](const Pipeline& pipeline) { return !pipeline.lastOutput(kind).empty(); };
    }

    void addObjectExports() {
        QMenu* outer = std::exchange(menu_, menu_->addMenu(tr("Export &results")));
        window_->objectsPanel().addExports(menu_);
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
        const Applies hasRows = [](const Pipeline& pipeline) {
            return giving(Kind::Objects)(pipeline) || giving(Kind::Table)(pipeline);
        };
        addExport("table", tr("&Table\u2026"), hasRows, table(TableKind::Objects));
        addExport("chart", tr("Table of the &chart\u2026"), giving(Kind::Chart),
                  table(TableKind::Chart));
        const Applies reviews = &Pipeline::reviewsDetections;
        addExport("kept", tr("&Kept detections\u2026"), reviews, askToExportKept);
        addExport("classes", tr("T&hresholds and metrics\u2026"), reviews,
                  table(TableKind::Classes));
        addExport("images", tr("&Errors by image\u2026"), reviews, table(TableKind::Images));
        addExport("curve", tr("&Precision-recall curves\u2026"), reviews, table(TableKind::Curve));
        addExport("numbers", tr("&Numbers\u2026"), {}, table(TableKind::Numbers));
        addExport(
            "labels", tr("&Label image\u2026"),
            [](const Pipeline& pipeline) {
                return giving(Kind::Objects)(pipeline) &&
                       pipeline.lastTaking({Takes::Regions}) == nullptr;
            },
            askToExportObjectLabels);
        addExport(
            "map", tr("&Map\u2026"),
            [](const Pipeline& pipeline) {
                const Ref last = pipeline.lastOutput(Kind::Scalar);
                return last.ends_with(".map") || last.ends_with(".distance");
            },
            askToExportMap);
        addExport("figure", tr("&Figure\u2026"), {}, askForFigure);
        menu_ = outer;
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
};

} // namespace

void addMenus(MainWindow& window) {
    QToolBar& toolBar = *window.addToolBar(QObject::tr("Tools"));
    toolBar.setMovable(false);
    toolBar.setIconSize({18, 18});
    toolBar.setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toolBar.toggleViewAction()->setVisible(false);
    Menus builder(window, toolBar);
    builder.addFile();
    builder.addEdit();
    addMeasureMenu(window, toolBar);
    addLabelMenu(window, toolBar);
    builder.addView();
    addTaskMenu(window, toolBar);
    addHelpMenu(window, toolBar);
}

} // namespace voxcaliper::ui
