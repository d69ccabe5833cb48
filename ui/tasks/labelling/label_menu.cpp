#include "ui/tasks/labelling/label_menu.h"

#include "engine/annotations/strokes.h"
#include "ui/panels/objects_panel.h"
#include "ui/session/session.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/workbench.h"
#include "ui/tasks/labelling/label_files.h"
#include "ui/tasks/labelling/label_state.h"

#include <QMainWindow>
#include <QMenuBar>

namespace voxcaliper::ui {

namespace {

class LabelMenu : public MenuBuilder {
public:
    LabelMenu(Workbench& bench, LabelState& state) : MenuBuilder(bench), state_(&state) {}

    void build() {
        menu_ = bench_->window->menuBar()->addMenu(tr("&Label"));
        add({"openPictures", tr("&Open a folder to label\u2026"), {}, {}, false},
            [bench = bench_] { askForPictures(*bench); });
        add({"importLabels", tr("&Import annotations\u2026"), tr("Ctrl+I")},
            [bench = bench_] { askToImportAnnotations(*bench); });
        addExports();
        menu_->addSeparator();
        addObjectCommands();
        menu_->addSeparator();
        addImageCommands();
    }

private:
    using Brush = LabelState::Brush;

    QAction* addWhen(const std::function<bool()>& applies, Command command,
                     const std::function<void()>& run) {
        command.needsImage = false;
        QAction* action = add(command, run);
        action->setEnabled(false);
        const auto refresh = [=, session = session_] {
            action->setEnabled(!session->document().isEmpty() && applies());
        };
        QObject::connect(state_, &LabelState::changed, action, refresh);
        QObject::connect(session_, &Session::previewChanged, action, refresh);
        return action;
    }

    /// The names of training formats appear only where there are annotations.
    void showForAnnotations(QAction* action) {
        action->setVisible(false);
        QObject::connect(
            state_, &LabelState::changed, action, [=, session = session_, state = state_] {
                action->setVisible((state->isOffered() && state->hasClasses()) ||
                                   !session->document().attached.get<Classes>().categories.empty());
            });
    }

    void addExports() {
        using enum LabelExport;
        QMenu* outer = std::exchange(menu_, menu_->addMenu(tr("&Export annotations")));
        QMenu& results = bench_->results->exports();
        QAction* firstOfResults = results.actions().front();
        for (const auto& [kind, name, text] :
             {std::tuple{Coco, "coco", tr("&COCO\u2026")},
              {YoloPolygons, "yoloPolygons", tr("YOLO &polygons\u2026")},
              {YoloBoxes, "yoloBoxes", tr("YOLO &boxes\u2026")},
              {ByObject, "byObject", tr("Label images (PNG or NIfTI), by &object\u2026")},
              {ByClass, "byClass", tr("Label images (PNG or NIfTI), by c&lass\u2026")},
              {Segmentations, "segmentations", tr("&Slicer segmentations\u2026")}}) {
            QAction* action = add({QString("exportLabels.") + name, text},
                                  [bench = bench_, own = kind] { askToExportLabels(*bench, own); });
            results.insertAction(firstOfResults, action);
            showForAnnotations(action);
        }
        showForAnnotations(menu_->menuAction());
        menu_ = outer;
    }

    void addObjectCommands() {
        LabelState* state = state_;
        const auto labels = [state] { return state->isOffered(); };
        addWhen(labels, {"newObject", tr("&New object"), tr("N")}, [state] { state->startNew(); });
        QAction* between = addWhen(
            [=, session = session_] {
                return labels() && session->preview() && session->preview()->storedGrid.isVolume();
            },
            {"between", tr("Fill &between slices"), tr("I")},
            [state] {
                state->reshapeSelected(
                    tr("Fill between slices"),
                    [grid = state->grid()](const Slices& own, const Device& device) {
                        return combined(own, betweenSlices(own, grid, device.cpu()),
                                        kernels::Combination::Union);
                    });
            });
        showAsTool(between, "between",
                   tr("Fills the selected object between the slices that have it."));
        between->setIconText(tr("Between"));
        addWhen(labels, {"lock", tr("Loc&k or free other objects"), tr("K")}, [state] {
            state->changeBrush([](Brush& brush) { brush.locksOthers = !brush.locksOthers; });
        });
        addWhen(labels, {"largerBrush", tr("&Larger brush"), tr("]")}, [state] {
            state->setBrushSize(1.2 * state->brushSize() + state->grid().finestSpacing());
        });
        addWhen(labels, {"smallerBrush", tr("&Smaller brush"), tr("[")}, [state] {
            state->setBrushSize((state->brushSize() - state->grid().finestSpacing()) / 1.2);
        });
    }

    void addImageCommands() {
        LabelState* state = state_;
        const auto hasSeveral = [session = session_] {
            return session->document().items.size() > 1;
        };
        const auto stepping = [state, session = session_](Index step) {
            return [=] {
                state->goToItem(static_cast<Index>(session->document().currentItem) + step);
            };
        };
        addWhen(hasSeveral, {"nextImage", tr("Ne&xt image")}, stepping(1))
            ->setShortcuts({tr("PgDown"), tr(".")});
        addWhen(hasSeveral, {"previousImage", tr("&Previous image")}, stepping(-1))
            ->setShortcuts({tr("PgUp"), tr(",")});
        QAction* done =
            addWhen([=] { return state->isOffered() && hasSeveral(); },
                    {"done", tr("&Done, or not done"), tr("D")}, [state] { state->toggleDone(); });
        showAsTool(done, "done",
                   tr("Ticks this image and goes to the next, or takes its tick off."));
        done->setIconText(tr("Done"));
    }

    LabelState* state_;
};

} // namespace

void addLabelMenu(Workbench& bench, LabelState& state) {
    LabelMenu(bench, state).build();
}

} // namespace voxcaliper::ui
