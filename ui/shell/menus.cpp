#include "ui/shell/menus.h"

#include "ui/figures/figure_dialog.h"
#include "ui/help/help_menu.h"

#include "ui/panels/objects_panel.h"
#include "ui/panels/results_strip.h"
#include "ui/session/session.h"
#include "ui/shell/exports.h"
#include "ui/shell/handing_back.h"
#include "ui/shell/measure_menu.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/opener.h"
#include "ui/shell/project_keeper.h"
#include "ui/shell/screenshots.h"
#include "ui/shell/task_menu.h"
#include "ui/shell/view_menu.h"
#include "ui/shell/workbench.h"
#include "ui/study/study_dialog.h"

#include "ui/plugins/plug_ins.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/tool_box.h"
#include "ui/tuning/tuning.h"
#include <QApplication>
#include <QClipboard>
#include <QMainWindow>
#include <QMenuBar>
#include <QToolBar>

namespace voxcaliper::ui {

namespace {

class Menus : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void addFile() {
        begin(tr("&File"));
        Opener* opener = bench_->opener;
        ProjectKeeper* keeper = bench_->keeper;
        add({"open", tr("&Open\u2026"), QKeySequence::Open, "open", false},
            [opener] { opener->askForFiles(); });
        add({"openFolder", tr("Open &folder\u2026"), tr("Ctrl+Shift+O"), {}, false},
            [opener] { opener->askForFolder(); });
        add({"addLayer", tr("&Add layer\u2026"), tr("Ctrl+L"), "layer"},
            [opener] { opener->askForLayers(); });
        add({"addFolder", tr("Add fo&lder as a layer\u2026")},
            [opener] { opener->askForFolderAsLayer(); });
        menu_->addSeparator();
        add({"save", tr("Sa&ve project"), QKeySequence::Save, "save"}, [keeper] {
            keeper->save();
        })->setIconText(tr("Save"));
        add({"saveAs", tr("Save &project as\u2026"), tr("Ctrl+Alt+S")},
            [keeper] { keeper->saveAs(); });
        menu_->addSeparator();
        add({"study", tr("Run on a folder (&batch)\u2026"), tr("Ctrl+B")}, [bench = bench_] {
            auto* dialog = bench->window->findChild<StudyDialog*>();
            dialog = dialog != nullptr ? dialog : new StudyDialog(*bench->session, bench->window);
            dialog->show();
            dialog->activateWindow();
        });
        menu_->addSeparator();
        add({"export", tr("&Export layer\u2026"), tr("Ctrl+E"), "export"}, [bench = bench_] {
            askToExportLayer(*bench);
        })->setIconText(tr("Export"));
        addTables("exportTable", tr("Export &table"), askToExportTable);
        addObjectExports();
        addHandingBack();
        add({"figure", tr("Fi&gure or movie\u2026"), tr("Ctrl+Shift+F"), "figure"}, [bench =
                                                                                         bench_] {
            askForFigure(*bench);
        })->setIconText(tr("Figure"));
        add({"screenshot", tr("&Screenshot\u2026"), tr("Ctrl+Shift+S"), "camera", false},
            [bench = bench_] { askForScreenshot(*bench); });
        menu_->addSeparator();
        add({"close", tr("&Close"), tr("Ctrl+W")}, [session = session_, keeper] {
            if (keeper->mayLeave()) {
                session->edit(tr("Close"), [](Document& document) { document = {}; });
            }
        });
        add({"quit", tr("&Quit"), tr("Ctrl+Q"), {}, false},
            [bench = bench_] { bench->window->close(); });
    }

    void addEdit() {
        begin(tr("&Edit"));
        QAction* undo = add({"undo", tr("&Undo"), QKeySequence::Undo, "undo", false},
                            [session = session_] { session->undo(); });
        QAction* redo = add({"redo", tr("&Redo"), tr("Ctrl+Shift+Z"), "redo", false},
                            [session = session_] { session->redo(); });
        undo->setIconText(tr("Undo"));
        redo->setIconText(tr("Redo"));
        for (QAction* action : {undo, redo}) {
            action->setPriority(QAction::LowPriority); // The tool bar shows only its icon.
        }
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
                emit session->informed(tr("The numbers are not up to date, so nothing was copied. "
                                          "Wait until they are no longer dimmed."));
            }
        });
        addTables("copyTable", tr("Copy &table"), copyTable);
    }

private:
    void addObjectExports() {
        QMenu* outer = std::exchange(menu_, menu_->addMenu(tr("Export &results")));
        bench_->results->addExports(menu_);
        const auto table = [](TableKind kind) {
            return [kind](Workbench& bench) { askToExportTable(bench, tableMaker(bench, kind)); };
        };
        const Workbench* bench = bench_;
        addExport(
            "table", tr("&Table of the objects or tracks\u2026"),
            [=] { return !rowsToExport(*bench).empty(); }, table(TableKind::Objects));
        const auto isSeries = [=] {
            const auto& preview = bench->session->preview();
            return preview && preview->sources.at(Ref(mainRole)).timepoints > 1;
        };
        addExport(
            "times", tr("Table of &all time points\u2026"),
            [=] { return isSeries() && !rowsToExport(*bench).empty(); },
            table(TableKind::ObjectsOverTime));
        addExport(
            "chart", tr("Table of the &chart\u2026"),
            [=] { return !chartToExport(*bench).empty(); }, table(TableKind::Chart));
        addExport("numbers", tr("&Numbers under the views\u2026"), {}, table(TableKind::Numbers));
        addExport(
            "labels", tr("&Label image\u2026"), [=] { return hasLabelsToExport(*bench); },
            askToExportObjectLabels);
        addExport(
            "map", tr("&Map, as an image file\u2026"), [=] { return !mapToExport(*bench).empty(); },
            [](Workbench& own) { askToExportOutput(own, mapToExport(own)); });
        addExport(
            "registered", tr("Re&gistered image\u2026"),
            [=] { return !movedImageToExport(*bench).empty(); },
            [](Workbench& own) { askToExportOutput(own, movedImageToExport(own)); });
        addExport(
            "transform", tr("T&ransform\u2026"), [=] { return !transformToExport(*bench).empty(); },
            askToExportTransform);
        for (const HandBack& kind : handBacks()) {
            addExport(
                kind.name, kind.text, [=] { return kind.appliesTo(*bench); },
                [kind](Workbench& own) { askToHandBack(own, kind); });
        }
        addExport("figure", tr("&Figure or movie\u2026"), {}, askForFigure);
        menu_ = outer;
    }

    void addHandingBack() {
        QMenu* outer = std::exchange(menu_, menu_->addMenu(tr("Export seg&ments as")));
        for (const HandBack& kind : handBacks()) {
            add({"handBack." + kind.name, kind.text},
                [kind, bench = bench_] { askToHandBack(*bench, kind); });
        }
        menu_ = outer;
    }

    void addTables(const QString& name, const QString& title,
                   void (*use)(Workbench&, const TableMaker&)) {
        QMenu* outer = std::exchange(menu_, menu_->addMenu(title));
        for (const auto& [kind, key, text] :
             {std::tuple{TableKind::Numbers, ".numbers", tr("&Numbers")},
              {TableKind::Labels, ".labels", tr("&Labels of the selected layer")},
              {TableKind::Objects, ".objects", tr("&Objects")},
              {TableKind::Rulers, ".rulers", tr("&Rulers")},
              {TableKind::Angles, ".angles", tr("&Angles")},
              {TableKind::Chart, ".chart", tr("&Chart")},
              {TableKind::NumbersOverTime, ".times", tr("Numbers at all &time points")},
              {TableKind::ObjectsOverTime, ".objectTimes", tr("Objects at all time &points")}}) {
            add({name + key, text},
                [bench = bench_, use, chosen = kind] { use(*bench, tableMaker(*bench, chosen)); });
        }
        menu_ = outer;
    }
};

} // namespace

void addMenus(Workbench& bench) {
    bench.toolBar = bench.window->addToolBar(QObject::tr("Tools"));
    QToolBar& toolBar = *bench.toolBar;
    toolBar.setMovable(false);
    toolBar.setIconSize({18, 18});
    toolBar.setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toolBar.toggleViewAction()->setVisible(false);
    Menus builder(bench);
    builder.addFile();
    builder.addEdit();
    addMeasureMenu(bench);
    addTasks(bench);
    addPlugIns(bench);
    addTuning(bench);
    bench.tools->takeOffers();
    addViewMenu(bench);
    addTaskMenu(bench);
    addHelpMenu(bench);
}

} // namespace voxcaliper::ui
